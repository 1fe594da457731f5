/* Waiting on a descriptor from tasks. One may read while another writes. */
#pragma once

#include "core/base/buf.h"
#include "core/base/error.h"
#include "core/task/task.h"

struct io;

/* Takes over `fd` and makes it non-blocking. Regular files work too, and never wait. */
NEVER_NULL struct io *io_adopt(uv_loop_t *loop, int fd);
/*
 * For a descriptor that other processes share, such as the standard streams: its flags stay as they
 * are, and so does the descriptor at io_close.
 */
NEVER_NULL struct io *io_borrow(uv_loop_t *loop, int fd);
/* No task may be waiting on it. NULL is allowed. */
void io_close(struct io *io);
/* The same, but the descriptor stays open and is returned. */
int io_release(struct io *io);
int io_fd(const struct io *io);

int io_wait_readable(struct task *task, struct io *io, int64_t deadline);
int io_wait_writable(struct task *task, struct io *io, int64_t deadline);
/* Appends from 1 to `most` bytes to `out`. ENODATA at the end of input (a closed pty's too). */
int io_read(struct task *task, struct io *io, struct buf *out, size_t most, int64_t deadline,
            struct error *error);
/* Writes all of it. */
int io_write(struct task *task, struct io *io, const void *bytes, size_t length, int64_t deadline,
             struct error *error);
/* The next connection of a listening socket. */
int io_accept(struct task *task, struct io *io, int *fd, struct error *error);
/* The same for a server that outlasts failures: it tries again until the task is cancelled. */
bool io_accept_retrying(struct task *task, struct io *io, int *fd);
