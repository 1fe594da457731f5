#include "client/providers/azure/commands.h"

#include "client/rest/call.h"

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

int azure_shell(struct task *task, struct sandbox *sandbox, const struct access *access,
                const struct shell_call *shell, struct shell_result *result, struct error *error)
{
    const char *user = shell->as_root ? "root" : sandbox_settings(sandbox)->user;
    cJSON *body = cJSON_CreateObject();
    cJSON_AddStringToObject(body, "command", shell->script);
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
    return outcome;
}
