/* The recorder's state, and when it looks at the tree. */
#pragma once

#include "core/task/task.h"
#include "guest/history/scan.h"

struct recorder {
    const char *store;
    const char *root;
    struct ledger ledger;
    struct authors authors;
    struct dirty_paths dirty_paths;
    struct scan scan; /* its problem is why the history is off */
    int64_t retry_at; /* while it is off; else 0 */

    struct condition stirred;
    bool is_passing;
    int64_t behind_since; /* since when something waits to be looked at; or 0 */
    bool is_urgent;       /* the present pass waits for nothing */
    int64_t debt_ms;      /* when the time that other passes have taken is paid off */
    int64_t trim_at;
    uint64_t trimmed_edit;
    uint64_t trim_at_bytes;
};

/* Finishes an undo that was cut off. Close it only after a success. */
int recorder_open(struct recorder *recorder, const char *store, const char *root,
                  struct error *error);
void recorder_close(struct recorder *recorder);

/* Returns when the task is cancelled, or the store has been removed. */
void recorder_run(struct task *task, struct recorder *recorder);

/* Takes the kernel's events. False while the history is off. */
bool recorder_listen(struct recorder *recorder);
/* Has all dirty paths looked at soon. */
void recorder_hurry(struct recorder *recorder);
/* Records all that has happened so far, and closes the bursts. Fails while the history is off. */
int recorder_catch_up(struct task *task, struct recorder *recorder, struct error *error);
/* Frees the disk for somebody else's write. */
void recorder_give_way(struct recorder *recorder, uint64_t bytes);
