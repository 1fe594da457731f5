/* How a link gets its pipe. This is all that differs from one provider to another. */
#pragma once

#include "client/sandbox/sandbox.h"
#include "core/link/byte_pipe.h"

enum { DIAL_NO_GUEST = -ENOTSUP };

/* A pipe to `easel-guest link`, whose hello has been taken from it. */
struct dialled {
    struct byte_pipe *pipe;
    struct buf input; /* what came after the hello */
};

/*
 * For a kind's `dial` that has started the guest on `dialled->pipe`. On failure the pipe is closed,
 * and the error, which has the pipe's code, quotes the last line that came instead of a hello.
 */
int dial_await_hello(struct task *task, const struct sandbox *sandbox, struct dialled *dialled,
                     struct error *error);
void dial_hang_up(struct task *task, struct dialled *dialled);
/* The last line of what a program printed, without the spaces around it. It lies inside `output`.
 */
NEVER_NULL const char *dial_last_line(struct buf *output);
