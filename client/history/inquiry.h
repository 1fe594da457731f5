/* Asking a sandbox about its history. This wakes it. */
#pragma once

#include "client/history/reply.h"
#include "client/sandbox/sandbox.h"

struct inquiry {
    struct sandbox *sandbox;
    const char *reason; /* for waking it */
    struct timeline_request request;
    /* NULL, or the records of an undo's targets, each after its length. */
    const struct buf *targets;
    /* For each file of a diff or a plan. A failure ends the inquiry. */
    int (*take)(struct task *task, void *context, struct delta *delta, struct error *error);
    void *context;
};

/* Free `reply`, which is zeroed at first, whatever the result. ENOENT: there is no default step. */
int inquiry_run(struct task *task, const struct inquiry *inquiry, struct reply *reply,
                struct error *error);
