#include "client/link/dial.h"

#include "core/base/text.h"
#include "core/wire/greeting.h"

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

void dial_hang_up(struct task *task, struct dialled *dialled)
{
    if (dialled->pipe)
        dialled->pipe->close(task, dialled->pipe);
    dialled->pipe = NULL;
    buf_free(&dialled->input);
}
