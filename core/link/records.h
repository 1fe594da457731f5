/* Any number of small records over a channel, travelling in compressed bundles. */
#pragma once

#include "core/base/pack.h"
#include "core/link/channel.h"

enum { RECORDS_RECORD_MAX = 1536 * 1024 };

/* Set `channel` and `timeout_ms` in a zeroed one. */
struct records {
    struct channel *channel;
    int64_t timeout_ms; /* for any one bundle, or CLOCK_NEVER */
    struct buf draft;   /* the record being written */
    struct buf unsent;
    struct buf received;
    struct unpack unread;
};

/* Leaves the channel open. */
void records_free(struct records *records);

/* Adds the draft as a record and empties it. A full bundle is sent, which may wait. */
int records_put(struct task *task, struct records *records, struct error *error);
/* Sends what has been put. */
int records_flush(struct task *task, struct records *records, struct error *error);
/* The same two without waiting, for a writer that bounds itself. */
void records_post(struct records *records);
void records_post_rest(struct records *records);

/* The next record, valid until the next call. EPIPE after the last. */
int records_next(struct task *task, struct records *records, struct unpack *record,
                 struct error *error);
/* For looking ahead, in a copy of `unread`. Returns whether there was a record. */
bool records_take(struct unpack *unread, struct unpack *record);
/* Whether the next record has arrived in the bundle of the last. */
bool records_has_more(const struct records *records);
