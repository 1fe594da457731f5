#include "client/providers/azure/stream.h"

#include "client/providers/azure/frames.h"
#include "client/providers/azure/token.h"
#include "client/rest/call.h"
#include "client/sandbox/endpoints.h"
#include "client/sandbox/facts.h"
#include "client/sandbox/gate.h"
#include "client/sandbox/internal.h"
#include "core/base/text.h"

#include <string.h>

enum {
    INPUT_PIECE = 8 * 1024, /* the most that the service is known to take in a frame */
    START_LIMIT = 1024 * 1024,
    SHORTEST_SECRET = 5, /* a shorter argument would be found in any sentence */
};

struct stream {
    struct exec_stream base;
    struct sandbox *sandbox;
    struct websocket *socket;
    struct buf frame;
    struct buf data;
    struct strings secrets; /* what an error frame may echo */
    bool has_heard;
};

/* With streams to one sandbox, in this process. */
enum stream_support { STREAM_UNTRIED, STREAM_WORKS, STREAM_REFUSED };

static void *open_stream_support(struct sandbox *sandbox)
{
    (void)sandbox;
    return MEM_NEW(enum stream_support);
}

static void send_frame(struct stream *stream, char *frame)
{
    websocket_send(stream->socket, frame, strlen(frame), true);
    free(frame);
}

static bool takes_other_calls(struct task *task, struct sandbox *sandbox)
{
    const struct access quietly = {.intent = ACCESS_QUIET};
    struct endpoints_entry entry;
    const int result =
        endpoints_stat(task, sandbox, &quietly, sandbox_settings(sandbox)->root, &entry, NULL);
    endpoints_entry_free(&entry);
    return !sandbox_is_trouble(result);
}

static bool may_be_refusal(const struct call *call, int code)
{
    return code < 0 && call->status != 401 && call->status != 429 && code != SANDBOX_IS_ASLEEP &&
           code != SANDBOX_IS_GONE && code != SANDBOX_BAD_EGRESS && code != -ECANCELED;
}

/* What looks like an outage is none if other calls work, and it goes on after them. */
static int upgrade(struct task *task, struct sandbox *sandbox, const struct access *access,
                   struct call *call, struct error *error)
{
    static const struct sandbox_part kind = {open_stream_support, sandbox_part_free};
    enum stream_support *stream_support = sandbox_part(sandbox, &kind);
    call->is_sent_once = *stream_support == STREAM_REFUSED;
    int result = call_sandbox(task, sandbox, access, call, error);
    bool is_refused = may_be_refusal(call, result) && *stream_support != STREAM_WORKS;
    if (is_refused && sandbox_is_trouble(result)) {
        if (!takes_other_calls(task, sandbox))
            return result;
        call->is_sent_once = true;
        result = call_sandbox(task, sandbox, access, call, error);
        is_refused = may_be_refusal(call, result);
    }
    if (result == 0 || is_refused)
        *stream_support = is_refused ? STREAM_REFUSED : STREAM_WORKS;
    if (!is_refused)
        return result;
    /* Without a status the cause lies on this side, and the error names it. */
    if (call->status != 0)
        error_format(error, result, "the service, or a proxy before it, answers %d%s", call->status,
                     call->status == 403 ? ", as for a role that may not run commands" : "");
    return error_prefix(error, EXEC_STREAM_REFUSED, "no WebSocket opens to %s",
                        sandbox_title(sandbox));
}

static int dial(struct task *task, struct stream *stream, const struct access *access,
                const char *user, struct error *error)
{
    char *path = mem_format("/exec/stream%s%s", *user ? "?user=" : "", user);
    struct call call = {.method = "GET",
                        .path = path,
                        .socket = &stream->socket,
                        .repeatable = true,
                        .budget = BUDGET_VITAL};
    const int result = upgrade(task, stream->sandbox, access, &call, error);
    free(path);
    return result;
}

static void note_secrets(struct stream *stream, const struct exec_start *start)
{
    for (char *const *each = start->argv + 1; *each; each++) {
        const char *value = strchr(*each, '=');
        strings_add(&stream->secrets, *each);
        strings_add(&stream->secrets, value ? value + 1 : "");
    }
    for (char *const *each = start->environment; each && *each; each++)
        strings_add(&stream->secrets, strchr(*each, '=') ? strchr(*each, '=') + 1 : "");
    const char *token = token_in_use(sandbox_provider(stream->sandbox));
    strings_add(&stream->secrets, token ? token : "");
}

static void close_stream(struct exec_stream *base)
{
    struct stream *stream = CONTAINER_OF(base, struct stream, base);
    websocket_close(stream->socket);
    buf_free(&stream->frame);
    buf_free(&stream->data);
    strings_free(&stream->secrets);
    free(stream);
}

static int explain_error_frame(struct task *task, const struct stream *stream, struct error *error)
{
    for (size_t i = 0; error && i < stream->secrets.count; i++) {
        const char *secret = stream->secrets.items[i];
        if (strlen(secret) >= SHORTEST_SECRET && text_leaks(error->text, secret))
            error_format(error, EREMOTEIO, "the service reports an error that quotes the request");
    }
    const bool had_stopped = !stream->has_heard && gate_look(task, stream->sandbox, NULL) == 0 &&
                             sandbox_state(stream->sandbox) != SANDBOX_RUNNING;
    return had_stopped ? SANDBOX_IS_ASLEEP : -EREMOTEIO;
}

static int read_stream(struct task *task, struct exec_stream *base, int64_t deadline,
                       struct exec_event *event, struct error *error)
{
    struct stream *stream = CONTAINER_OF(base, struct stream, base);
    int result = -ENOMSG;
    while (result == -ENOMSG) {
        result = websocket_receive(task, stream->socket, deadline, &stream->frame, error);
        if (result == 0)
            result = frames_parse(&stream->frame, &stream->data, event, error);
        if (result == -EREMOTEIO)
            result = explain_error_frame(task, stream, error);
        stream->has_heard |= result == 0 || result == -ENOMSG;
        if (result == -ENOMSG && clock_ms() >= deadline)
            result = error_set(error, ETIMEDOUT, "nothing arrived in time");
    }
    return result < 0 ? error_prefix(error, result, "%s", sandbox_title(stream->sandbox)) : 0;
}

static void send_stream(struct exec_stream *base, const void *bytes, size_t length)
{
    struct stream *stream = CONTAINER_OF(base, struct stream, base);
    for (size_t at = 0; at < length; at += INPUT_PIECE)
        send_frame(stream,
                   frames_input((const char *)bytes + at, SMALLER(length - at, INPUT_PIECE)));
}

static int drain_stream(struct task *task, struct exec_stream *base, size_t backlog,
                        int64_t deadline, struct error *error)
{
    struct stream *stream = CONTAINER_OF(base, struct stream, base);
    return websocket_drain(task, stream->socket, backlog, deadline, error);
}

static void resize_stream(struct exec_stream *base, uint16_t rows, uint16_t columns)
{
    struct stream *stream = CONTAINER_OF(base, struct stream, base);
    send_frame(stream, frames_resize(rows, columns));
}

int azure_open_stream(struct task *task, struct sandbox *sandbox, const struct access *access,
                      const struct exec_start *start, struct exec_stream **stream,
                      struct error *error)
{
    const struct facts *facts = NULL;
    int result = facts_get(task, sandbox, access, &facts, error);
    if (result < 0)
        return result;
    struct stream *opened = MEM_NEW(struct stream);
    opened->base =
        (struct exec_stream){read_stream, send_stream, drain_stream, resize_stream, close_stream};
    opened->sandbox = sandbox;
    const char *user = start->as_root ? "" : facts->user; /* the stream's default is root */
    char *frame = frames_start(start, user);
    if (strlen(frame) >= START_LIMIT)
        result = error_set(error, E2BIG, "the service takes a command of at most 1 MiB");
    /* A sleeping sandbox may accept the upgrade and refuse later, when it is too late to retry. */
    if (result == 0 && access->intent != ACCESS_PRESUMES)
        result = gate_confirm(task, sandbox, error);
    if (result == 0)
        result = dial(task, opened, access, user, error);
    if (result < 0) {
        free(frame);
        close_stream(&opened->base);
        return result;
    }
    note_secrets(opened, start);
    send_frame(opened, frame);
    *stream = &opened->base;
    return 0;
}
