/* Reading the guest's reply about the history, which is not trusted. It does no I/O. */
#pragma once

#include "client/history/delta.h"
#include "core/base/error.h"
#include "core/history/timeline.h"

struct left_out {
    char *path;
    enum omission omission;
};

struct omissions {
    struct left_out *items;
    size_t count;
    size_t capacity;
};

struct logged_step {
    struct timeline_step about;
    struct strings paths;
    struct omissions omissions;
};

/* A zeroed one is ready. */
struct reply {
    struct logged_step *steps;
    size_t step_count;
    size_t step_capacity;
    struct omissions omissions; /* those that came before any step */
    struct strings overlaps;
    struct strings unstored; /* in the way of an undo */
    struct delta delta;      /* whole after REPLY_HAS_DELTA, until the next record */

    struct buf content;
    uint64_t content_bytes;
    uint64_t cost;
};

enum { REPLY_GOES_ON, REPLY_HAS_DELTA, REPLY_HAS_ENDED };

/* Returns one of those, or fails: with the guest's own error, or with EPROTO. */
int reply_take(struct reply *reply, struct unpack *record, struct error *error);
/* Of a reply about one step, or about none. */
const struct omissions *reply_omissions(const struct reply *reply);
void reply_free(struct reply *reply);
