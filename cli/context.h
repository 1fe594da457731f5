/* The client of a running command. main closes it after the command has returned. */
#pragma once

#include "cli/invocation.h"
#include "client/sandbox/sandbox.h"

/* Opens it at first use, with notices and the lines of --verbose going to standard error. */
int context_client(struct task *task, struct invocation *call, struct client **client,
                   struct error *error);
/* Finds the sandbox that the user named. */
int context_sandbox(struct task *task, struct invocation *call, const char *name,
                    struct sandbox **sandbox, struct error *error);
