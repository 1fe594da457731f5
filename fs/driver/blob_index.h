/*
 * Finding a large file's blob without its stamp, which any change to the file replaces. An entry
 * is a tiny file in the cache, so it too outlives the mount and may vanish.
 */
#pragma once

#include "fs/content/blob.h"
#include "fs/model/pending.h"

/*
 * Has the file's inode and path lead to its blob. `write` is NULL, or the pending write whose base
 * that is.
 */
void blob_index_add(const struct node *node, const struct blob *blob, const struct change *write);
/* The blob that is this write's base, or NULL. */
struct blob *blob_index_find_base(const struct change *write, uint64_t size);
void blob_index_forget_base(const struct change *write);
/* That of an earlier version of the file, or of the one that had its path; or NULL. */
struct blob *blob_index_find_earlier(const struct node *node);
