#include "client/link/stream_pipe.h"

enum {
    AFTER_EXIT_MS = 200, /* output may trail the exit status */
};

struct stream_pipe {
    struct byte_pipe pipe;
    struct exec_stream *stream;
    int64_t ends_at;
    int status;
};

static int read_stream(struct task *task, struct byte_pipe *pipe, struct buf *out, int64_t deadline,
                       struct error *error)
{
    struct stream_pipe *self = CONTAINER_OF(pipe, struct stream_pipe, pipe);
    for (;;) {
        struct exec_event event;
        const int result =
            exec_stream_next(task, self->stream, SMALLER(deadline, self->ends_at), &event, error);
        if (result < 0 && result != -ECANCELED && self->ends_at != CLOCK_NEVER)
            return error_set(error, ENODATA, "the guest ended with status %d", self->status);
        if (result < 0)
            return result;
        if (event.kind == EXEC_EXIT) {
            self->status = event.status;
            self->ends_at = SMALLER(self->ends_at, clock_ms() + AFTER_EXIT_MS);
        } else if (event.length > 0) {
            buf_append(out, event.bytes, event.length);
            return 0;
        }
    }
}

static int write_stream(struct task *task, struct byte_pipe *pipe, const void *bytes, size_t length,
                        int64_t deadline, struct error *error)
{
    const struct stream_pipe *self = CONTAINER_OF(pipe, struct stream_pipe, pipe);
    exec_stream_send(self->stream, bytes, length);
    return exec_stream_drain(task, self->stream, 0, deadline, error);
}

static void close_stream(struct task *task, struct byte_pipe *pipe)
{
    (void)task;
    struct stream_pipe *self = CONTAINER_OF(pipe, struct stream_pipe, pipe);
    exec_stream_close(self->stream);
    free(self);
}

int stream_pipe_open(struct task *task, struct sandbox *sandbox, const struct access *access,
                     const struct exec_start *start, struct byte_pipe **pipe, struct error *error)
{
    struct exec_stream *stream = NULL;
    const int result = exec_stream_open(task, sandbox, access, start, &stream, error);
    if (result < 0)
        return result;
    struct stream_pipe *self = MEM_NEW(struct stream_pipe);
    self->pipe = (struct byte_pipe){read_stream, write_stream, close_stream};
    self->stream = stream;
    self->ends_at = CLOCK_NEVER;
    *pipe = &self->pipe;
    return 0;
}
