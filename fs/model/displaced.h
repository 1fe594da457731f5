/* What becomes of a version of the sandbox's that a change displaced unseen. */
#pragma once

#include "fs/model/pending.h"

enum displaced_verdict {
    DISPLACED_CONFLICT,
    DISPLACED_SETTLED,   /* it is merged, or has been dealt with already */
    DISPLACED_NOT_READY, /* the file is being written or is not on this computer; ask again soon */
};

/* The path that the user knows it by. */
const char *displaced_path(const struct change *change);
/*
 * For a change that is being collected. `bytes` is NULL if the version is too large to merge, and
 * `hash` is of all of it.
 */
enum displaced_verdict displaced_judge(struct model *model, const struct change *change,
                                       const struct buf *bytes, uint64_t hash);
/* It is merged, or safe among the conflicts. Removes the change. */
void displaced_finish(struct model *model, struct change *change, uint64_t hash);
