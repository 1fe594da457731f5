/* Comparing and merging contents in memory. No repository and no git configuration is read. */
#pragma once

#include "core/base/buf.h"

#include <stdbool.h>

enum { TEXTS_ID_SIZE = 41 };

/*
 * Starts libgit2, which spends 20 ms on reading certificates. The rest do so when they need it, but
 * call it before another thread uses them, since starting leaves state behind in its thread.
 */
void texts_start(void);
/* Never NULL, which to libgit2 is a missing file. */
const char *texts_bytes(const struct buf *content);

bool texts_is_binary(const struct buf *content);
/* What git calls a file with this content. */
void texts_id(const struct buf *content, char id[TEXTS_ID_SIZE]);
/* Appends the hunks of a unified diff, or with `is_binary` git's binary patch. */
void texts_diff(const struct buf *before, const struct buf *after, bool is_binary, struct buf *out);
/* Appends to `merged` and returns true if all are text, and the changes do not overlap. */
bool texts_merge(const struct buf *base, const struct buf *ours, const struct buf *theirs,
                 struct buf *merged);

enum merge_outcome { MERGE_CLEAN, MERGE_MARKED, MERGE_IMPOSSIBLE };

/* For text only. Where the changes overlap, both stand between markers with these labels. */
enum merge_outcome texts_merge_marking(const struct buf *base, const struct buf *ours,
                                       const struct buf *theirs, const char *our_label,
                                       const char *their_label, struct buf *merged);
