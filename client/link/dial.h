/* How a link gets its pipe. This is all that differs from one provider to another. */
#pragma once

#include "client/sandbox/sandbox.h"
#include "core/link/byte_pipe.h"
#include "core/wire/greeting.h"

enum { DIAL_NO_GUEST = -ENOTSUP };

/* A pipe to `easel-guest link`, whose hello has been taken from it. */
struct dialled {
    struct byte_pipe *pipe;
    struct buf input; /* what came after the hello */
    bool is_shared;   /* it leads to the process that shares the connection */
    bool has_joined;  /* that was up already, so the service has not been asked about the sandbox */
    uint64_t machine; /* see struct welcome; 0 where that is yet to come */
};

/*
 * For a kind's `dial` that has started the guest on `dialled->pipe`. On failure the pipe is closed,
 * and the error, which has the pipe's code, quotes the last line that came instead of a hello.
 */
int dial_await_hello(struct task *task, const struct sandbox *sandbox, struct dialled *dialled,
                     struct error *error);
/* Completes `opening` with what names the sandbox, and appends it. */
void dial_put_opening(const struct sandbox *sandbox, struct opening *opening, struct buf *out);
/* Fails with DIAL_NO_GUEST for a refusal. */
int dial_await_welcome(struct task *task, struct dialled *dialled, struct welcome *welcome,
                       struct error *error);
void dial_hang_up(struct task *task, struct dialled *dialled);
/* The last line of what a program printed, without the spaces around it. It lies inside `output`.
 */
NEVER_NULL const char *dial_last_line(struct buf *output);
