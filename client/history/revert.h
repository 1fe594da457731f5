/* Undoing a step: the guest says what it did, the merging is done here, and the guest applies it.
 */
#pragma once

#include "client/history/inquiry.h"

/* Told of the paths just before they are rewritten. */
typedef void revert_warning(struct task *task, const struct sandbox *sandbox,
                            const struct strings *paths);

struct revert {
    struct sandbox *sandbox;
    uint64_t step; /* 0: the default one */
    bool forces;
    struct strings paths; /* borrowed; none: all */
    revert_warning *warn;
};

/* If there are overlaps or unstored paths, nothing was changed. */
struct revert_outcome {
    struct reply plan; /* with the step and what it leaves out */
    struct strings changed;
    struct strings overlaps; /* with later changes */
    struct strings unstored; /* in the way, and never overwritten */
    uint64_t made;           /* the undo's own step; 0 if nothing had to change */
};

/* Free `outcome`, which is zeroed at first, whatever the result. */
int revert_run(struct task *task, const struct revert *revert, struct revert_outcome *outcome,
               struct error *error);
void revert_free(struct revert_outcome *outcome);
