/* Which changes to send next. */
#pragma once

#include "fs/model/pending.h"

enum lane {
    LANE_MAIN,   /* all changes, in order */
    LANE_URGENT, /* those that a program waits for, past other sessions' that they do not touch */
    LANE_COUNT,
};

struct plan_limits {
    size_t count;
    uint64_t bytes; /* a batch has one change at least */
};

/* Works out which changes are held back by parked ones. */
void plan_sort(struct model *model);
/* Makes the parked changes due. With `may_wake` they may wake the sandbox again. */
void plan_retry(struct model *model, bool may_wake);
/* A program waits in fsync for the file's changes. */
void plan_hurry(struct node *node);
/* Fills `changes` with those of one journal, and returns how many. */
size_t plan_batch(struct model *model, enum lane lane, struct plan_limits limits,
                  struct change **changes);
