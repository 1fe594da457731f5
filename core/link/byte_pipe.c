#include "core/link/byte_pipe.h"

#include "core/task/io.h"

#include <fcntl.h>

enum { READ_SIZE = 128 * 1024 };

struct fd_pipe {
    struct byte_pipe pipe;
    struct io *in;
    struct io *out;
};

static int read_fds(struct task *task, struct byte_pipe *pipe, struct buf *out, int64_t deadline,
                    struct error *error)
{
    const struct fd_pipe *fds = CONTAINER_OF(pipe, struct fd_pipe, pipe);
    return io_read(task, fds->in, out, READ_SIZE, deadline, error);
}

static int write_fds(struct task *task, struct byte_pipe *pipe, const void *bytes, size_t length,
                     int64_t deadline, struct error *error)
{
    const struct fd_pipe *fds = CONTAINER_OF(pipe, struct fd_pipe, pipe);
    return io_write(task, fds->out, bytes, length, deadline, error);
}

static void close_fds(struct task *task, struct byte_pipe *pipe)
{
    (void)task;
    struct fd_pipe *fds = CONTAINER_OF(pipe, struct fd_pipe, pipe);
    io_close(fds->in);
    io_close(fds->out);
    free(fds);
}

struct byte_pipe *byte_pipe_from_fds(uv_loop_t *loop, int read_fd, int write_fd)
{
    struct fd_pipe *fds = MEM_NEW(struct fd_pipe);
    fds->pipe = (struct byte_pipe){.read = read_fds, .write = write_fds, .close = close_fds};
    fds->in = io_adopt(loop, read_fd);
    fds->out = io_adopt(loop, write_fd);
    return &fds->pipe;
}

struct byte_pipe *byte_pipe_from_socket(uv_loop_t *loop, int fd)
{
    return byte_pipe_from_fds(loop, fd, fcntl(fd, F_DUPFD_CLOEXEC, 0));
}
