#include "local/api/commands.h"

#include "local/sandbox/program.h"

#include <signal.h>

enum {
    OUTPUT_LIMIT = 1024 * 1024,
    TIME_LIMIT_SECONDS = 600,
    STATUS_NOT_STARTED = 127,
    STATUS_KILLED = 128 + SIGKILL,
};

/* Returns the exit status. */
static int collect(struct task *task, struct program *program, struct buf out[PROGRAM_STREAMS],
                   struct error *error)
{
    const int64_t deadline = clock_ms() + (int64_t)TIME_LIMIT_SECONDS * 1000;
    int result = 0;
    while (result == 0 && out[PROGRAM_STDOUT].length + out[PROGRAM_STDERR].length <= OUTPUT_LIMIT)
        result = program_read(task, program, out, deadline);
    if (result == -ENODATA)
        return program_status(program);
    if (result == -ETIMEDOUT)
        return error_set(error, result, "the command ran for over %d s", TIME_LIMIT_SECONDS);
    if (result < 0)
        return error_set(error, ECONNRESET, "the sandbox ended before the command did");
    buf_truncate(&out[PROGRAM_STDOUT], SMALLER(out[PROGRAM_STDOUT].length, OUTPUT_LIMIT));
    buf_truncate(&out[PROGRAM_STDERR],
                 SMALLER(out[PROGRAM_STDERR].length, OUTPUT_LIMIT - out[PROGRAM_STDOUT].length));
    buf_printf(&out[PROGRAM_STDERR], "[adc] output exceeded %d bytes\n", OUTPUT_LIMIT);
    return STATUS_KILLED;
}

static int execute(struct task *task, const struct call *call, const char *command,
                   const cJSON *arguments, struct error *error)
{
    const struct program_options options = {
        .command = command,
        .arguments = arguments,
        .request = call->body,
        .awaits_all_writers = true,
    };
    const int64_t began = clock_ms();
    struct program *program = NULL;
    struct buf out[PROGRAM_STREAMS] = {0};
    int status = program_start(task, call->sandbox, &options, &program, error);
    if (status == 0) {
        status = collect(task, program, out, error);
    } else if (status == -ESRCH) {
        buf_printf(&out[PROGRAM_STDERR], "%s\n", error->text);
        status = STATUS_NOT_STARTED;
    }
    program_close(task, program, SIGKILL);
    if (status >= 0) {
        cJSON *outcome = cJSON_CreateObject();
        cJSON_AddNumberToObject(outcome, "exitCode", status);
        json_add_lossy_text(outcome, "stdout", &out[PROGRAM_STDOUT]);
        json_add_lossy_text(outcome, "stderr", &out[PROGRAM_STDERR]);
        cJSON_AddNumberToObject(outcome, "executionTimeMs", (double)(clock_ms() - began));
        request_answer_json(call->request, STATUS_OK, outcome);
    }
    buf_free(&out[PROGRAM_STDOUT]);
    buf_free(&out[PROGRAM_STDERR]);
    return SMALLER(status, 0);
}

int commands_shell(struct task *task, const struct call *call, struct error *error)
{
    const char *shell = json_text(call->body, "shell");
    const char *words[] = {"-c", json_text(call->body, "command")};
    if (!words[1] || !*words[1])
        return error_set(error, EINVAL, "the request names no command");
    cJSON *arguments = cJSON_CreateStringArray(words, COUNT_OF(words));
    const int result = execute(task, call, shell ? shell : "/bin/sh", arguments, error);
    cJSON_Delete(arguments);
    return result;
}

int commands_program(struct task *task, const struct call *call, struct error *error)
{
    return execute(task, call, json_text(call->body, "command"), json_member(call->body, "args"),
                   error);
}
