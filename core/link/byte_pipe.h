/* Whatever carries a link: an ordered stream of bytes each way, which may break at any point. */
#pragma once

#include "core/base/buf.h"
#include "core/base/error.h"
#include "core/task/task.h"

/* A carrier puts this inside its own struct. One task may read while another writes. */
struct byte_pipe {
    /* Appends at least one byte. ENODATA at the end. */
    int (*read)(struct task *task, struct byte_pipe *pipe, struct buf *out, int64_t deadline,
                struct error *error);
    /* Waits until the carrier has taken it all, which bounds what is queued. */
    int (*write)(struct task *task, struct byte_pipe *pipe, const void *bytes, size_t length,
                 int64_t deadline, struct error *error);
    /* Frees it, even in a cancelled task, without dropping what was written. */
    void (*close)(struct task *task, struct byte_pipe *pipe);
};

/* Takes over a connected socket. */
NEVER_NULL struct byte_pipe *byte_pipe_from_socket(uv_loop_t *loop, int fd);
/* Takes over two different descriptors. */
NEVER_NULL struct byte_pipe *byte_pipe_from_fds(uv_loop_t *loop, int read_fd, int write_fd);
