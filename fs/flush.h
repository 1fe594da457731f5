/* Waiting until the sandboxes have every file that was closed, and the mount every change of
 * theirs. */
#pragma once

#include "fs/kernel/kernel.h"

/*
 * Fails for a sandbox that refuses a change, has dropped one since the last call, or is still out
 * of reach after a while; and at `deadline`. With `give_up`, what is refused again goes to the
 * conflicts.
 */
int flush_all(struct task *task, struct kernel *kernel, struct top *top, bool give_up,
              int64_t deadline, struct error *error);
/* The other direction: start it, do something else, and wait a few seconds at most for its end. */
void flush_start_catching_up(struct top *top);
void flush_await_catching_up(struct task *task, const struct top *top);
