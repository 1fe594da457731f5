#include "local/api/stream.h"

#include "core/base/base64.h"
#include "core/base/random.h"
#include "core/base/text.h"
#include "local/sandbox/program.h"

#include <signal.h>
#include <string.h>

enum {
    START_TIMEOUT_MS = 60000,
    PROBE_INTERVAL_MS = 1000,
    DEFAULT_ROWS = 24,
    DEFAULT_COLUMNS = 80,
};

struct stream {
    struct task *task;
    struct websocket *socket;
    struct sandbox *sandbox;
    struct program *program;
    bool takes_input;
};

/* Takes over `value`. */
static int send_frame(const struct stream *stream, const char *type, const char *name, cJSON *value)
{
    cJSON *frame = cJSON_CreateObject();
    cJSON_AddStringToObject(frame, "type", type);
    cJSON_AddItemToObject(frame, name, value);
    char *text = mem_require(cJSON_PrintUnformatted(frame));
    const int result = websocket_send(stream->task, stream->socket, text, strlen(text));
    free(text);
    cJSON_Delete(frame);
    return result;
}

static int send_output(const struct stream *stream, const char *type, struct buf *output)
{
    if (output->length == 0)
        return 0;
    struct buf frame = {0};
    buf_printf(&frame, "{\"type\":\"%s\",\"data\":\"", type);
    base64_encode(&frame, output->data, output->length);
    buf_append_text(&frame, "\"}");
    buf_truncate(output, 0);
    sandbox_note_activity(stream->sandbox);
    const int result = websocket_send(stream->task, stream->socket, buf_text(&frame), frame.length);
    buf_free(&frame);
    return result;
}

static void relay_output(const struct stream *stream)
{
    struct buf out[PROGRAM_STREAMS] = {0};
    int result = 0;
    while (result == 0) {
        result = program_read(stream->task, stream->program, out, CLOCK_NEVER);
        if (result == 0)
            result = send_output(stream, "stdout", &out[PROGRAM_STDOUT]);
        if (result == 0)
            result = send_output(stream, "stderr", &out[PROGRAM_STDERR]);
    }
    if (result == -ENODATA)
        send_frame(stream, "exit_code", "exitCode",
                   cJSON_CreateNumber(program_status(stream->program)));
    buf_free(&out[PROGRAM_STDOUT]);
    buf_free(&out[PROGRAM_STDERR]);
}

/* While the program does not read, neither do we, and only a probe shows that the caller left. */
static int type_input(struct task *task, const struct stream *stream, const char *encoded)
{
    struct buf input = {0};
    int result = encoded && base64_decode(&input, encoded, strlen(encoded)) ? 0 : -EINVAL;
    while (result == 0 && input.length > 0) {
        result = program_type(task, stream->program, &input, clock_ms() + PROBE_INTERVAL_MS);
        if (result == -ETIMEDOUT)
            result = websocket_probe(task, stream->socket);
    }
    buf_free(&input);
    return result;
}

static void relay_input(struct task *task, void *argument)
{
    const struct stream *stream = argument;
    const char *text = NULL;
    int result = 0;
    while (result == 0 && websocket_receive(task, stream->socket, CLOCK_NEVER, &text) == 0) {
        sandbox_note_activity(stream->sandbox);
        cJSON *frame = cJSON_Parse(text);
        const cJSON *size = json_member(frame, "resize");
        if (text_equals(json_text(frame, "type"), "stdin") && stream->takes_input)
            result = type_input(task, stream, json_text(frame, "data"));
        else if (text_equals(json_text(frame, "type"), "resize"))
            program_resize(stream->program, json_integer(size, "height", 0),
                           json_integer(size, "width", 0));
        cJSON_Delete(frame);
    }
    if (!task_is_cancelled(task))
        task_cancel(stream->task);
}

static int start(struct stream *stream, struct error *error)
{
    const char *text = NULL;
    if (websocket_receive(stream->task, stream->socket, clock_ms() + START_TIMEOUT_MS, &text) < 0)
        return error_set(error, ETIMEDOUT, "no start frame arrived");
    cJSON *frame = cJSON_Parse(text);
    const cJSON *request =
        text_equals(json_text(frame, "type"), "start") ? json_member(frame, "start") : NULL;
    const struct program_options options = {
        .command = json_text(request, "command"),
        .arguments = json_member(request, "args"),
        .request = request,
        .has_terminal = json_flag(request, "tty"),
        .rows = json_integer(request, "height", DEFAULT_ROWS),
        .columns = json_integer(request, "width", DEFAULT_COLUMNS),
    };
    stream->takes_input = json_flag(request, "stdin");
    const int result =
        program_start(stream->task, stream->sandbox, &options, &stream->program, error);
    cJSON_Delete(frame);
    return result;
}

static void run(struct stream *stream)
{
    char session[33];
    random_hex(session, sizeof session);
    struct task_group *input = task_group_new(task_loop(stream->task));
    task_group_spawn(input, relay_input, stream);
    if (send_frame(stream, "session_id", "data", cJSON_CreateString(session)) == 0)
        relay_output(stream);
    task_group_close(stream->task, input);
    program_close(stream->task, stream->program, SIGHUP);
}

void stream_serve(struct task *task, struct websocket *socket, struct sandbox *sandbox)
{
    struct stream stream = {.task = task, .socket = socket, .sandbox = sandbox};
    struct sandbox_use use = {.stream = task};
    struct error error = {0};
    int result = sandbox_enter(sandbox, &use, &error);
    if (result == 0) {
        result = start(&stream, &error);
        if (result == 0)
            run(&stream);
        sandbox_leave(sandbox, &use);
    }
    if (result < 0 && !task_is_cancelled(task))
        send_frame(&stream, "error", "data", cJSON_CreateString(error.text));
}
