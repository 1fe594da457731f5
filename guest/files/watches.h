/* Which directory each inotify watch is on. */
#pragma once

#include "core/base/mem.h"

#include <stdbool.h>

struct watches;

/* NULL where inotify is not to be had. */
struct watches *watches_open(const char *root);
/* Ends every watch. NULL is allowed. */
void watches_close(struct watches *watches);
int watches_fd(const struct watches *watches);

/* EEXIST: the directory is watched under another path, or the path for another directory. */
int watches_add(struct watches *watches, const char *path);
bool watches_holds(const struct watches *watches, const char *path);
/* NULL for a watch that has ended. */
const char *watches_path(const struct watches *watches, int descriptor);
void watches_remove(struct watches *watches, const char *path);
/* That directory's watch, and those of all below it. */
void watches_remove_tree(struct watches *watches, const char *path);
