/* Running one command in a sandbox, on this process's standard streams. It is never run twice. */
#pragma once

#include "client/sandbox/sandbox.h"

enum { RUN_TIMED_OUT = -ETIME };

struct run_request {
    const struct strings *arguments; /* at least one */
    const struct strings *variables; /* NAME=VALUE, each passed by variables_check */
    const char *directory;           /* a checked path under the root */
    int64_t timeout_ms;              /* 0: none */
    const int *streams;              /* three descriptors to use instead of ours; or NULL */
};

/*
 * Sets `*status` as a shell would. Signals sent to this process go to the command meanwhile.
 * A stream that is a terminal gets only what filter.h passes.
 * RUN_TIMED_OUT: its time was up, and it and its children have been killed.
 */
int run_command(struct task *task, struct sandbox *sandbox, const struct run_request *request,
                int *status, struct error *error);
