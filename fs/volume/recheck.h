/* Fetching listings again in the background, where pushed changes may have missed something. */
#pragma once

#include "fs/volume/volume.h"

NEVER_NULL struct recheck *recheck_new(void);
void recheck_free(struct recheck *recheck);

/* Where changes are pushed, fetches a listing again, and meanwhile believes it briefly. */
void recheck_directory(struct node *directory);
/* The same, unless it was never listed. */
void recheck_if_listed(struct node *directory);
void recheck_below(struct node *top);
/* The same, but not believing it, for the last listed directory on the way to `path`. */
void recheck_path(struct volume *volume, const char *path);
/* A change in the directory at `path` may have overtaken its listing. */
void recheck_note_early_change(struct volume *volume, const char *path);
/* Rechecks the directories of those changes, once no listing is under way. */
void recheck_early_changes(struct volume *volume);
bool recheck_is_running(const struct volume *volume);
