/* What inotify has said about the tree, gathered by path until it is looked at. */
#pragma once

#include "core/base/list.h"
#include "core/base/map.h"

struct dirty_path {
    struct list_link link;
    struct list *queue;
    int64_t first; /* by clock_ms */
    int64_t last;
    bool is_written; /* an event named it, so its stamp is not trusted */
    bool is_deep;    /* a directory may be another one now */
    char path[];
};

struct dirty_paths {
    const char *root;
    int fd;
    struct map *watches;
    size_t watch_limit;
    size_t shallow_count;
    struct list unwatched; /* directories in omitted ones */

    struct map *by_path;
    struct list waiting;   /* for the next pass */
    struct list running;   /* in this one */
    int64_t last_event_at; /* the last event outside the omitted directories */
};

/*
 * These two return 0 or a negative errno; ENOSPC past the share of the user's watches. A removal
 * in `own_folder` only makes `fd` readable.
 */
int dirty_paths_open(struct dirty_paths *dirty_paths, const char *root, const char *own_folder);
int dirty_paths_watch(struct dirty_paths *dirty_paths, const char *path);
void dirty_paths_close(struct dirty_paths *dirty_paths);
/* Ends the watches of the tree, and forgets what they have said. */
void dirty_paths_clear(struct dirty_paths *dirty_paths);

/* Watches as much of an omitted directory as is cheap. Any event in it makes it dirty. */
void dirty_paths_watch_omitted(struct dirty_paths *dirty_paths, const char *path);
/* Does a little of that. False once nothing is left. */
bool dirty_paths_watch_more(struct dirty_paths *dirty_paths);

/* Whether easel itself has that name only for a while, so that it is never recorded. */
bool dirty_paths_is_temporary(const char *name);

/* Takes the events that the kernel has. */
void dirty_paths_read(struct dirty_paths *dirty_paths);
/* Finds or makes the one for `path`, at the end of `queue`. NULL leaves one where it is. */
NEVER_NULL struct dirty_path *dirty_paths_add(struct dirty_paths *dirty_paths, const char *path,
                                              struct list *queue, int64_t first, int64_t last);
void dirty_paths_put_first(struct dirty_path *dirty_path);
/* Moves what waits into the present pass, with rules for ignoring and then directories first. */
void dirty_paths_begin_pass(struct dirty_paths *dirty_paths);
/* It is then the caller's to free. NULL if there is none. */
struct dirty_path *dirty_paths_take(struct dirty_paths *dirty_paths, const char *path);
