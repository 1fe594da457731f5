/* The terminal that a `term` command is about. */
#pragma once

#include "cli/invocation.h"
#include "client/terminals/terminal.h"

/* A zeroed one can be closed. */
struct target {
    struct sandbox *sandbox;
    char *name; /* NULL if the user gave none */
    struct terminal *terminal;
    enum terminal_state found; /* LIVE or EXITED, by its first screen; CONNECTING until that */
    struct condition changed;
    int64_t deadline;
};

/* Finds the sandbox of NAME:TERM, the first operand. */
int target_find(struct task *task, struct invocation *call, bool needs_name, struct target *target,
                struct error *error);
/* Wakes the sandbox, opens the terminal without giving it a size, and waits for its screen. */
int target_open(struct task *task, struct target *target, struct terminal_options options,
                struct error *error);
/* Both of the above, for a terminal that exists. */
int target_attach(struct task *task, struct invocation *call, struct target *target,
                  struct error *error);
/* The same without waiting for the screen: what is sent now goes with the request for it. */
int target_attach_eagerly(struct task *task, struct invocation *call, struct target *target,
                          struct error *error);
void target_close(struct task *task, struct target *target);

/*
 * Waits for the terminal to change. Fails if it is gone or out of reach, and when the provider's
 * `timeout` has passed since the last call of target_progress or target_open.
 */
int target_await(struct task *task, struct target *target, struct error *error);
void target_progress(struct target *target);
/* Fails with `problem`, after the terminal's name. */
int target_fail(const struct target *target, int code, const char *problem, struct error *error);
