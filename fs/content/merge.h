/*
 * Comparing and merging versions of a text file, line by line, in memory. No repository and no git
 * configuration is read.
 *
 * merge_cleanly and merge_reverts are quick enough for the mount's loop, since they give false for
 * versions that are not close (fs/content/lines.h). The others can take seconds.
 */
#pragma once

#include "client/base/texts.h"

#include <stdbool.h>

enum { MERGE_SIZE_MAX = 4 << 20 };

/* Without a NUL, and within the limit. */
bool merge_is_text(const struct buf *content);
bool merge_are_same(const struct buf *a, const struct buf *b);

/*
 * Appends to `merged` and returns true if all three are text and the changes do not overlap. As
 * for git, changes to neighbouring lines overlap. Never markers.
 */
bool merge_cleanly(const struct buf *base, const struct buf *ours, const struct buf *theirs,
                   struct buf *merged);

/* The same, but where the changes overlap both stand between markers with these labels. */
enum merge_outcome merge_with_markers(const struct buf *base, const struct buf *ours,
                                      const struct buf *theirs, const char *our_label,
                                      const char *their_label, struct buf *merged);

/*
 * Whether some hunk of the change from `before` to `after` reads in `later` as it did in `before`.
 * False unless all are text.
 */
bool merge_reverts(const struct buf *before, const struct buf *after, const struct buf *later);

/* Appends the hunks of a unified diff, without the lines that name files. False unless text. */
bool merge_print_diff(const struct buf *before, const struct buf *after, struct buf *out);
