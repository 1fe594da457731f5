/* What a change expects to displace: the version that its program has, which is its base. */
#pragma once

#include "fs/model/history.h"
#include "fs/model/record.h"

enum base_purpose { BASE_TO_SAVE, BASE_TO_DELETE };

struct base {
    struct file_expectation expected;
    uint32_t expected_serial; /* in the path's history; 0 if it is not there */
    uint32_t serial;          /* of the version that the program has */
    bool may_merge;
    bool is_stale; /* the mount knows that the sandbox has changed the file since */
};

/*
 * The file at this name is about to be written, or hidden behind one that is. If it was never read,
 * what the mount shows of it now becomes the base.
 */
void base_prepare(const struct dentry *name);
/* `program` may be 0. */
struct base base_for(const struct dentry *name, uint64_t program, enum base_purpose purpose);
/*
 * For a save of these bytes, which are text: merges the sandbox's changes that the mount knows of.
 * Returns whether `merged` is to be saved instead. What it cannot merge the sandbox will report.
 */
bool base_merge(const struct dentry *name, struct base *base, const struct buf *bytes,
                struct buf *merged);
/* Puts it into the record, with a copy of its bytes. */
void base_apply(const struct dentry *name, const struct base *base, struct record *record);
