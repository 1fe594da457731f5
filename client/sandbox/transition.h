/* Bringing a sandbox to a state, for the gate. Each looks before it sends, and sends nothing
 * blindly. */
#pragma once

#include "client/sandbox/sandbox.h"

enum { TRANSITION_MS = 120 * 1000 };

/* Until it runs. `*was_resumed`: a resume was sent and not refused. */
int transition_wake(struct task *task, struct sandbox *sandbox, int64_t deadline, bool *was_resumed,
                    struct error *error);
int transition_suspend(struct task *task, struct sandbox *sandbox, struct error *error);
/* Until the provider no longer knows it. */
int transition_await_gone(struct task *task, struct sandbox *sandbox, struct error *error);
/* Its reported state is a guess, which no call has borne out yet. */
bool transition_is_untested(const struct sandbox *sandbox);
/* Fails with SANDBOX_IS_GONE for a state that it never leaves. */
int transition_check_alive(const struct sandbox *sandbox, struct error *error);
