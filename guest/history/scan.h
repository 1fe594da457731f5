/* Looking at the dirty paths: it updates the baseline, and hands each change to the authors. */
#pragma once

#include "guest/history/authors.h"
#include "guest/history/dirty_paths.h"

enum { SCAN_ENTRIES_MAX = 300000, SCAN_GIB_MAX = 4 };

struct scan {
    struct ledger *ledger;
    struct authors *authors;
    struct dirty_paths *dirty_paths;
    /* Returns whether the store may grow by so much, after making space for it. */
    bool (*admits)(void *context, uint64_t bytes);
    void *context;

    int root;
    int64_t baseline_since; /* in ns by the wall clock, while the first baseline is taken; or 0 */
    uint64_t bytes_seen;
    struct map *linked; /* inodes that were written and have other names; or NULL */
    int64_t linked_at;
    struct buf content;
    struct error problem; /* once it is set the baseline is wrong, and nothing more is done */
};

/* Queues the whole tree. */
void scan_start(struct scan *scan);
void scan_free(struct scan *scan);
/* Does a little of the present pass. False once that is over. */
bool scan_advance(struct scan *scan);
/* Brings the baseline up to date for one path now, or also for all under it. */
void scan_path(struct scan *scan, const char *path, bool is_deep);
/* For a root that was replaced where no watch could see that. */
void scan_check_root(struct scan *scan);
