/* The one-line files in which git keeps a worktree's absolute paths. */
#pragma once

#include "core/base/buf.h"

#include <stdbool.h>

/*
 * For a `line` of `prefix` and a path under `from`: the part of that path below `from`, to free.
 * NULL for all else, and for a path with a ".." that could lead out again.
 */
char *git_path_below(const struct buf *line, const char *prefix, const char *from);
/* Puts `to` in the place of `from` in such a line. Returns whether the line has changed. */
bool git_path_move(struct buf *line, const char *prefix, const char *from, const char *to);
