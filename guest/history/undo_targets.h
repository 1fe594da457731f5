/* Fitting the targets of an undo to the directories as they are now. */
#pragma once

#include "guest/history/ledger.h"

struct obstacles {
    struct strings stored;   /* `forces` would remove them */
    struct strings unstored; /* nothing does */
};

/*
 * Adds the directories that the targets need, and keeps those that hold something else. What is in
 * the way of a target becomes an obstacle, or with `forces` a target itself. The result is sorted.
 */
void undo_targets_resolve(const struct baseline *baseline, struct intent *intent, bool forces,
                          struct obstacles *obstacles);
