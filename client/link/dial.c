#include "client/link/dial.h"

#include "core/base/text.h"

#include <string.h>

const char *dial_last_line(struct buf *output)
{
    char *text = text_trim(buf_text(output));
    char *newline = strrchr(text, '\n');
    return newline ? text_trim(newline + 1) : text;
}

int dial_await_hello(struct task *task, const struct sandbox *sandbox, struct dialled *dialled,
                     struct error *error)
{
    const int64_t deadline = clock_ms() + sandbox_settings(sandbox)->timeout_ms;
    int result = 0;
    while ((result = greeting_take_hello(&dialled->input, error)) == -EAGAIN) {
        result = dialled->pipe->read(task, dialled->pipe, &dialled->input, deadline, error);
        if (result < 0) {
            const char *line = dial_last_line(&dialled->input);
            if (line[0] != '\0')
                error_format(error, result, "%.300s", line);
            break;
        }
    }
    if (result < 0)
        dial_hang_up(task, dialled);
    return result;
}

void dial_put_opening(const struct sandbox *sandbox, struct opening *opening, struct buf *out)
{
    text_shorten(opening->sandbox, sizeof opening->sandbox, sandbox_id(sandbox));
    text_shorten(opening->root, sizeof opening->root, sandbox_settings(sandbox)->root);
    greeting_put_opening(out, opening);
}

int dial_await_welcome(struct task *task, struct dialled *dialled, struct welcome *welcome,
                       struct error *error)
{
    const int64_t deadline = clock_ms() + WIRE_SILENCE_MS;
    int result = 0;
    while ((result = greeting_take_welcome(&dialled->input, welcome, error)) == -EAGAIN) {
        result = dialled->pipe->read(task, dialled->pipe, &dialled->input, deadline, error);
        if (result < 0)
            return result;
    }
    if (result == 0 && welcome->kind == WELCOME_REFUSED)
        return error_set(error, DIAL_NO_GUEST, "%s", welcome->reason);
    return result;
}

void dial_hang_up(struct task *task, struct dialled *dialled)
{
    if (dialled->pipe)
        dialled->pipe->close(task, dialled->pipe);
    dialled->pipe = NULL;
    buf_free(&dialled->input);
}
