#include "mux/layout/pipe.h"

#include "core/base/file.h"
#include "mux/layout/layout.h"

#include <fcntl.h>
#include <unistd.h>

enum { UNREAD_MAX = 16 * 1024 * 1024 };

struct pipe {
    struct display *display;
    struct pane *pane; /* NULL once it is closed */
    struct process *process;
    struct io *input;
    struct buf unread;
    bool has_lost;
    struct condition stirred;
};

static void take_output(void *context, const uint8_t *bytes, size_t length, bool follows_gap)
{
    struct pipe *pipe = context;
    const bool fits = pipe->unread.length + length <= UNREAD_MAX;
    if ((follows_gap || !fits) && !pipe->has_lost)
        messages_show(pipe->display,
                      "pipe-pane cannot keep up with the pane, and has left output out");
    pipe->has_lost |= follows_gap || !fits;
    if (fits)
        buf_append(&pipe->unread, bytes, length);
    condition_signal(&pipe->stirred);
}

static void feed(struct task *task, void *argument)
{
    struct pipe *pipe = argument;
    int result = 0;
    while (result == 0 && (pipe->pane || pipe->unread.length > 0)) {
        struct buf bytes = pipe->unread;
        pipe->unread = (struct buf){0};
        result = bytes.length > 0
                     ? io_write(task, pipe->input, bytes.data, bytes.length, CLOCK_NEVER, NULL)
                     : condition_wait(task, &pipe->stirred, CLOCK_NEVER);
        buf_free(&bytes);
    }
    if (pipe->pane)
        pipe_close(pipe->pane);
    io_close(pipe->input);
    process_wait(task, pipe->process, CLOCK_NEVER, &result);
    process_close(task, pipe->process);
    buf_free(&pipe->unread);
    free(pipe);
}

int pipe_open(struct pane *pane, const struct shell_line *line, struct error *error)
{
    uv_loop_t *loop = client_loop(pane->layout->client);
    struct process *process = NULL;
    int ends[2];
    if (pipe2(ends, O_CLOEXEC) < 0)
        return error_errno(error, "cannot make a pipe");
    const int result = shell_line_start(loop, line, ends[0], -1, &process, error);
    file_close(&ends[0]);
    if (result < 0) {
        file_close(&ends[1]);
        return result;
    }
    pane->pipe = MEM_NEW(struct pipe);
    *pane->pipe = (struct pipe){.display = pane->layout->display,
                                .pane = pane,
                                .process = process,
                                .input = io_adopt(loop, ends[1])};
    terminal_tap(pane->terminal, take_output, pane->pipe);
    task_group_spawn(pane->layout->display->launches, feed, pane->pipe);
    return 0;
}

void pipe_close(struct pane *pane)
{
    if (!pane->pipe)
        return;
    terminal_tap(pane->terminal, NULL, NULL);
    condition_signal(&pane->pipe->stirred);
    pane->pipe->pane = NULL;
    pane->pipe = NULL;
}
