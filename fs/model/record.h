/* One change as the journal stores it. Its layout is part of the journal's format. */
#pragma once

#include "core/base/pack.h"
#include "core/files/operation.h"

enum record_stage {
    RECORD_TO_SEND,
    RECORD_TO_COLLECT,  /* applied, and the version that it displaced is still to be fetched */
    RECORD_TO_WITHDRAW, /* a later change has made it pointless, but it may have been applied */
    RECORD_DAMAGED,     /* its body is lost, which does not matter if it was applied */
};

struct record {
    int64_t row;
    enum record_stage stage;
    uint64_t journal; /* with the operation's number, this change's name for ever */
    /* Its strings are owned; `body` and `delta` are not used. `size` is always that of the body. */
    struct file_operation operation;
    struct file_entry entry; /* what the mount showed at the path afterwards, without a target */
    struct file_expectation saved; /* the content that it brings there, where that is known */
    uint64_t body;                 /* names the file with its bytes; 0 if it has none */
    uint64_t body_hash;            /* 0 in a record of version 1 */
    uint64_t base;                 /* a body with the bytes that it expects to displace, or 0 */
    bool may_merge;                /* its program has read those */
};

void record_pack(struct buf *out, const struct record *record);
/*
 * Returns whether it was whole. It has to be freed either way. One that version 1 of the journal
 * wrote comes with `journal` 0.
 */
bool record_unpack(struct unpack in, struct record *record);
void record_free(struct record *record);

/* Whether it carries bytes that exist nowhere else. */
bool record_has_data(const struct record *record);
/* The second path that it concerns, or NULL. */
const char *record_other_path(const struct record *record);
/* Where `path` lies after this change. Takes over `path`. */
NEVER_NULL char *record_follow(const struct record *record, char *path);

void record_pack_digest(struct buf *out, const struct file_expectation *digest);
struct file_expectation record_unpack_digest(struct unpack *in);
