/*
 * Whose a change is, and so which step it joins. Word of a turn can come after the turn's first
 * change, so each change waits here for a moment. Times are by clock_ms.
 */
#pragma once

#include "guest/history/ledger.h"
#include "guest/history_ipc/ipc.h"

enum { AUTHORS_QUIET_MS = 3000 };

struct finding {
    const char *path;
    struct capture before;
    struct capture after;
    uint64_t stamp;
    bool is_change; /* else only the baseline has learnt something */
    int64_t first;
    int64_t last;
};

/* A path that the user is changing just now. */
struct claim {
    struct list_link link;
    char *path;
    enum ipc_claim kind;
};

struct authors {
    struct ledger *ledger;
    struct list claims;
    struct recorded *undo; /* while set, every change is this step's */
    struct list findings;
    struct list turns;
    struct list open;
    uint64_t last_turn;
    int64_t certain_until; /* the end of the last turn */
};

/* Returns a number for authors_end_turn. */
uint64_t authors_begin_turn(struct authors *authors, const char *terminal, int64_t began);
void authors_end_turn(struct authors *authors, uint64_t number, int64_t ended);

/* One that has come late also covers what was found just before. */
void authors_claim(struct authors *authors, struct claim *claim, bool is_late);
void authors_take(struct authors *authors, const struct finding *finding);
/* Puts into steps what was found at least a moment before `now`; with CLOCK_NEVER, everything. */
void authors_settle(struct authors *authors, int64_t now);
/* Closes the steps that are over, given that nothing from before `time` is left to be found. */
void authors_close_finished(struct authors *authors, int64_t time);
void authors_close_bursts(struct authors *authors);
/* A turn that goes on gets a new step. NULL closes all. */
void authors_close(struct authors *authors, const struct recorded *step);
/* When one of the above has something to do. */
int64_t authors_due(const struct authors *authors);
void authors_free(struct authors *authors);
