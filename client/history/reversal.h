/* Undoing a step: the guest says what it did, the merging is done here, and the guest applies it.
 */
#pragma once

#include "client/history/inquiry.h"

/* Told of the paths just before they are rewritten. */
typedef void reversal_warning(struct task *task, const struct sandbox *sandbox,
                              const struct strings *paths);

struct reversal {
    struct sandbox *sandbox;
    uint64_t step; /* 0: the default one */
    bool forces;
    struct strings paths; /* borrowed; none: all */
    reversal_warning *warn;
};

/* If there are overlaps or unstored paths, nothing was changed. */
struct reversal_outcome {
    struct reply plan; /* with the step and what it leaves out */
    struct strings changed;
    struct strings overlaps; /* with later changes */
    struct strings unstored; /* in the way, and never overwritten */
    uint64_t made;           /* the undo's own step; 0 if nothing had to change */
};

/* Free `outcome`, which is zeroed at first, whatever the result. */
int reversal_run(struct task *task, const struct reversal *reversal,
                 struct reversal_outcome *outcome, struct error *error);
void reversal_free(struct reversal_outcome *outcome);
