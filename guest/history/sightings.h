/* What inotify has said about the tree, gathered by path until it is looked at. */
#pragma once

#include "core/base/list.h"
#include "core/base/map.h"

struct sighting {
    struct list_link link;
    struct list *queue;
    int64_t first; /* by clock_ms */
    int64_t last;
    bool is_written; /* an event named it, so its stamp is not trusted */
    bool is_deep;    /* a directory may be another one now */
    char path[];
};

struct sightings {
    const char *root;
    int fd;
    struct map *watches;
    size_t watch_limit;
    size_t shallow_count;
    struct list unwatched; /* directories in omitted ones */

    struct map *by_path;
    struct list waiting; /* for the next pass */
    struct list running; /* in this one */
    int64_t stirred_at;  /* the last event outside the omitted directories */
};

/*
 * These two return 0 or a negative errno; ENOSPC past the share of the user's watches. A removal
 * in `own_folder` only makes `fd` readable.
 */
int sightings_open(struct sightings *sightings, const char *root, const char *own_folder);
int sightings_watch(struct sightings *sightings, const char *path);
void sightings_close(struct sightings *sightings);
/* Ends the watches of the tree, and forgets what they have said. */
void sightings_clear(struct sightings *sightings);

/* Watches as much of an omitted directory as is cheap. Whatever happens in it is a sighting of it.
 */
void sightings_watch_omitted(struct sightings *sightings, const char *path);
/* Does a little of that. False once nothing is left. */
bool sightings_spread(struct sightings *sightings);

/* Whether easel itself has that name only for a while, so that it is never recorded. */
bool sightings_is_passing(const char *name);

/* Takes the events that the kernel has. */
void sightings_read(struct sightings *sightings);
/* Finds or makes the one for `path`, at the end of `queue`. NULL leaves one where it is. */
NEVER_NULL struct sighting *sightings_add(struct sightings *sightings, const char *path,
                                          struct list *queue, int64_t first, int64_t last);
void sightings_put_first(struct sighting *sighting);
/* Moves what waits into the present pass, with rules for ignoring and then directories first. */
void sightings_begin_pass(struct sightings *sightings);
/* It is then the caller's to free. NULL if there is none. */
struct sighting *sightings_take(struct sightings *sightings, const char *path);
