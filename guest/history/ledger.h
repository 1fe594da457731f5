/*
 * The history on the disk: one file of batches, each with a hash, that is written anew when it has
 * doubled. A crash loses only the last batch, whose changes the next scan finds again.
 */
#pragma once

#include "core/base/error.h"
#include "guest/history/baseline.h"
#include "guest/history/steps.h"

#define LEDGER_NAME "ledger"

/* What an undo is going to do to one path. */
struct target {
    char *path;
    struct capture expected;
    struct capture wanted;
};

/* An undo that has been decided on. `step` is 0 while there is none. */
struct intent {
    uint64_t step;
    bool is_whole;
    struct target *targets; /* by path */
    size_t count;
    size_t capacity;
};

struct ledger {
    struct blobs *blobs;
    struct baseline baseline;
    struct steps steps;
    struct intent intent; /* it holds the contents of its targets */

    char *path;
    int fd;
    struct buf batch;
    uint64_t size;
    uint64_t compact_size;
};

/* Reads what is in `folder`. Every step is closed afterwards. Close it only after a success. */
int ledger_open(struct ledger *ledger, const char *folder, struct error *error);
void ledger_close(struct ledger *ledger);

/* These note what the caller has done to the baseline and the steps. */
void ledger_note_known(struct ledger *ledger, const char *path, const struct capture *capture,
                       uint64_t stamp);
void ledger_note_step(struct ledger *ledger, const struct recorded *step);
void ledger_note_edit(struct ledger *ledger, const struct recorded *step, const struct edit *edit);

/* These also do it. */
void ledger_drop_step(struct ledger *ledger, struct recorded *step);
/* Takes over `intent`. An empty one ends the last. */
void ledger_intend(struct ledger *ledger, struct intent intent);

/* Writes what was noted, and then removes the contents that are no longer needed. */
int ledger_flush(struct ledger *ledger);
bool ledger_is_bloated(const struct ledger *ledger);
/* Writes the present state in place of all that was noted. */
int ledger_rewrite(struct ledger *ledger);
/* For a disk that has no space even for that: forgets everything. */
void ledger_erase(struct ledger *ledger);

/* Copies the path. */
void intent_add(struct intent *intent, const struct target *target);
void intent_free(struct intent *intent);
