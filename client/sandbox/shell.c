#include "client/sandbox/shell.h"

#include "client/sandbox/endpoints.h"
#include "client/sandbox/kind.h"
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

int shell_run(struct task *task, struct sandbox *sandbox, const struct access *access,
              const struct shell_call *call, struct shell_result *result, struct error *error)
{
    *result = (struct shell_result){0};
    if (!sandbox_kind(sandbox)->shell)
        return provider_require(sandbox_provider(sandbox), PROVIDER_ENDPOINTS, error);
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
    struct shell_call whole = *call;
    whole.script = buf_text(&line);
    if (outcome == 0)
        outcome = sandbox_kind(sandbox)->shell(task, sandbox, access, &whole, result, error);
    if (outcome == 0)
        outcome = check_started(sandbox, result, error);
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
