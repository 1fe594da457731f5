#include "core/link/program_pipe.h"

#include "core/base/file.h"
#include "core/base/text.h"
#include "core/task/io.h"
#include "core/task/process.h"

#include <fcntl.h>
#include <signal.h>
#include <unistd.h>

enum { COMPLAINT_LIMIT = 400, READ_SIZE = 64 * 1024, ENDING_MS = 500 };

struct program_pipe {
    struct byte_pipe pipe;
    struct process *process;
    struct io *streams[3];
    struct task_group *listening;
    struct buf complaint; /* the end of its standard error, as one line */
};

static void keep_complaint(struct task *task, void *argument)
{
    struct program_pipe *own = argument;
    struct buf *text = &own->complaint;
    while (io_read(task, own->streams[STDERR_FILENO], text, READ_SIZE, CLOCK_NEVER, NULL) == 0) {
        buf_consume(text, text->length - SMALLER(text->length, COMPLAINT_LIMIT));
        for (size_t i = 0; i < text->length; i++)
            text->data[i] = text->data[i] < ' ' ? ' ' : text->data[i];
    }
}

static int explain_end(struct task *task, struct program_pipe *own, struct error *error)
{
    const int64_t deadline = clock_ms() + ENDING_MS;
    int status = 0;
    process_wait(task, own->process, deadline, &status);
    task_group_wait(task, own->listening, 0, deadline);
    char *copy = mem_string(buf_text(&own->complaint));
    const char *said = text_trim(copy);
    error_format(error, ENODATA, "the command ended with status %d%s%s", status, *said ? ": " : "",
                 said);
    free(copy);
    return -ENODATA;
}

static int read_output(struct task *task, struct byte_pipe *pipe, struct buf *out, int64_t deadline,
                       struct error *error)
{
    struct program_pipe *own = CONTAINER_OF(pipe, struct program_pipe, pipe);
    const int result = io_read(task, own->streams[STDOUT_FILENO], out, READ_SIZE, deadline, error);
    if (result == -ETIMEDOUT && own->complaint.length > 0)
        return error_set(error, result, "nothing came after: %s", buf_text(&own->complaint));
    return result == -ENODATA ? explain_end(task, own, error) : result;
}

static int write_input(struct task *task, struct byte_pipe *pipe, const void *bytes, size_t length,
                       int64_t deadline, struct error *error)
{
    struct program_pipe *own = CONTAINER_OF(pipe, struct program_pipe, pipe);
    const int result = io_write(task, own->streams[STDIN_FILENO], bytes, length, deadline, error);
    return result == -EPIPE ? explain_end(task, own, error) : result;
}

/* The end of its input lets it pass on what it has; only then is it asked, and made, to go. */
static void close_program(struct task *task, struct byte_pipe *pipe)
{
    struct program_pipe *own = CONTAINER_OF(pipe, struct program_pipe, pipe);
    int status = 0;
    io_close(own->streams[STDIN_FILENO]);
    task_shield(task);
    if (process_wait(task, own->process, clock_ms() + ENDING_MS, &status) < 0) {
        process_signal(own->process, SIGTERM);
        process_wait(task, own->process, clock_ms() + ENDING_MS, &status);
    }
    task_unshield(task);
    process_close(task, own->process);
    task_group_close(task, own->listening);
    io_close(own->streams[STDOUT_FILENO]);
    io_close(own->streams[STDERR_FILENO]);
    buf_free(&own->complaint);
    free(own);
}

int program_pipe_open(uv_loop_t *loop, char *const *argv, char *const *environment,
                      struct byte_pipe **pipe, struct error *error)
{
    struct process_options options = {argv, environment, NULL, {-1, -1, -1}, true};
    struct program_pipe *own = MEM_NEW(struct program_pipe);
    int result = 0;
    for (int stream = 0; stream < 3 && result == 0; stream++) {
        int ends[2];
        if (pipe2(ends, O_CLOEXEC) < 0) {
            result = error_errno(error, "cannot make a pipe");
        } else {
            options.streams[stream] = ends[stream != STDIN_FILENO];
            own->streams[stream] = io_adopt(loop, ends[stream == STDIN_FILENO]);
        }
    }
    if (result == 0)
        result = process_start(loop, &options, &own->process, error);
    for (int stream = 0; stream < 3; stream++) {
        file_close(&options.streams[stream]);
        if (result < 0)
            io_close(own->streams[stream]);
    }
    if (result < 0) {
        free(own);
        return result;
    }
    own->pipe = (struct byte_pipe){read_output, write_input, close_program};
    own->listening = task_group_new(loop);
    task_group_spawn(own->listening, keep_complaint, own);
    *pipe = &own->pipe;
    return 0;
}
