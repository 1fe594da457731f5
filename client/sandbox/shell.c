#include "client/sandbox/shell.h"

#include "client/rest/call.h"
#include "client/sandbox/endpoints.h"
#include "core/base/random.h"
#include "core/base/text.h"

#include <string.h>

enum {
    INLINE_LIMIT = 100 * 1000, /* Linux takes 128 KiB in one argument */
};

static const char prologue[] =
    "easel_path=$PATH; PATH=/usr/local/sbin:/usr/local/bin:/usr/sbin:/usr/bin:/sbin:/bin:$PATH; "
    "IFS=' \t\n'; ";

/* JSON carries only UTF-8, so other bytes travel as printf's escapes. */
static void append_escaped(struct buf *line, const char *script)
{
    buf_append_text(line, "eval \"$(printf '");
    for (; *script; script++) {
        if ((uint8_t)*script >= 0x7f || strchr("'\\%-", *script))
            buf_printf(line, "\\%03o", (uint8_t)*script);
        else
            buf_append_byte(line, (uint8_t)*script);
    }
    buf_append_text(line, "')\"");
}

static int append_uploaded(struct task *task, struct sandbox *sandbox, const struct access *access,
                           const char *script, struct buf *line, char **path, struct error *error)
{
    char tag[33];
    random_hex(tag, sizeof(tag));
    *path = mem_format("/tmp/.easel-script-%s", tag);
    buf_printf(line, ". %s", *path);
    const struct body_source source = {.bytes = script, .size = strlen(script)};
    return endpoints_write(task, sandbox, access, *path, &source, 0644, error);
}

static int read_result(const struct sandbox *sandbox, const cJSON *reply,
                       struct shell_result *result, struct error *error)
{
    const int64_t status = json_integer(reply, "exitCode", INT64_MIN);
    if (status < INT32_MIN || status > INT32_MAX)
        return error_set(error, SANDBOX_UNSURE, "%s: the service's reply has no exit status",
                         sandbox_title(sandbox));
    result->status = (int)status;
    const char *out = json_text(reply, "stdout");
    const char *errors = json_text(reply, "stderr");
    buf_append_text(&result->out, out ? out : "");
    buf_append_text(&result->errors, errors ? errors : "");
    return 0;
}

/* Every script starts by printing this, which tells a missing shell from a failing script. */
#define STARTED ":"

static int check_started(const struct sandbox *sandbox, struct shell_result *result,
                         struct error *error)
{
    if (text_starts_with(buf_text(&result->out), STARTED)) {
        buf_consume(&result->out, strlen(STARTED));
        return 0;
    }
    return error_set(error, ENOTSUP, "%s has no shell (status %d), or no such user",
                     sandbox_title(sandbox), result->status);
}

static int send_line(struct task *task, struct sandbox *sandbox, const struct access *access,
                     const struct shell_call *shell, const char *line, struct shell_result *result,
                     struct error *error)
{
    const char *user = shell->as_root ? "root" : sandbox_settings(sandbox)->user;
    cJSON *body = cJSON_CreateObject();
    cJSON_AddStringToObject(body, "command", line);
    if (user)
        cJSON_AddStringToObject(body, "user", user);
    struct call call = {.method = "POST",
                        .path = "/executeShellCommand",
                        .json = body,
                        .wants_json = true,
                        .repeatable = shell->repeatable,
                        .is_private = true,
                        .extra_ms = shell->extra_ms};
    int outcome = call_sandbox(task, sandbox, access, &call, error);
    if (outcome == -ENOENT || outcome == -EINVAL)
        outcome = error_prefix(error, -ENOTSUP, "cannot run a shell%s%s", user ? " as " : "",
                               user ? user : "");
    if (outcome == 0)
        outcome = read_result(sandbox, call.reply, result, error);
    cJSON_Delete(call.reply);
    cJSON_Delete(body);
    return outcome < 0 ? outcome : check_started(sandbox, result, error);
}

int shell_run(struct task *task, struct sandbox *sandbox, const struct access *access,
              const struct shell_call *call, struct shell_result *result, struct error *error)
{
    *result = (struct shell_result){0};
    struct buf line = {0};
    char *uploaded = NULL;
    int outcome = 0;
    buf_printf(&line, "%sprintf " STARTED "; ", prologue);
    const size_t start = line.length;
    if (text_is_utf8(call->script, strlen(call->script)))
        buf_append_text(&line, call->script);
    else
        append_escaped(&line, call->script);
    if (line.length > INLINE_LIMIT) {
        buf_truncate(&line, start);
        outcome = append_uploaded(task, sandbox, access, call->script, &line, &uploaded, error);
    }
    if (outcome == 0)
        outcome = send_line(task, sandbox, access, call, buf_text(&line), result, error);
    if (uploaded && !sandbox_is_trouble(outcome))
        endpoints_delete(task, sandbox, &(struct access){ACCESS_QUIET, NULL}, uploaded, NULL);
    free(uploaded);
    buf_free(&line);
    return outcome;
}

void shell_result_free(struct shell_result *result)
{
    buf_free(&result->out);
    buf_free(&result->errors);
}
