/* Applying a batch with apply.sh, for a sandbox that has a shell and no guest that could. */
#pragma once

#include "client/files/files.h"

struct script_runner {
    /*
     * Runs `lines` in sh, with $root and $store set, and with `bodies` in the file $staged. If they
     * cannot be stored it sets $unstored to the errno. `out` gets what was printed, also on
     * failure.
     */
    int (*run)(struct task *task, void *context, const struct body_source *bodies,
               const char *lines, struct buf *out, struct error *error);
    void *context;
    const char *title; /* of the sandbox */
    uint64_t size_max; /* of one body */
    bool prunes;       /* old kept versions are looked for even if none is added */
};

/* As files_apply, for a batch that is not empty. */
int script_apply(struct task *task, const struct script_runner *runner, struct files_batch *batch,
                 struct error *error);
