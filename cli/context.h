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
/* The same by the last listing if that has it, so that it works offline. */
int context_recall_sandbox(struct task *task, struct invocation *call, const char *name,
                           struct sandbox **sandbox, struct error *error);

enum context_purpose {
    CONTEXT_MANAGING, /* the provider is asked */
    CONTEXT_WATCHING, /* over its link, so a connection that is up will do for an answer */
    CONTEXT_USING,    /* the same, and it is going to be woken */
};

int context_sandbox_for(struct task *task, struct invocation *call, enum context_purpose purpose,
                        const char *name, struct sandbox **sandbox, struct error *error);
