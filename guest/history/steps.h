/* The recorded steps and their changes, in memory. */
#pragma once

#include "core/base/list.h"
#include "core/base/map.h"
#include "core/history/timeline.h"
#include "guest/history/blobs.h"

/*
 * One author's run of changes to a path. A step has several for one path if somebody else changed
 * that in between. Both captures are omitted for a touch of something that is not stored.
 */
struct edit {
    struct list_link link;
    struct capture before;
    struct capture after;
    uint64_t began; /* in one order for all edits */
    uint64_t ended;
    int64_t time; /* of its end, by clock_wall_ms */
    char *path;
};

struct recorded {
    struct list_link link;
    struct timeline_step about;
    bool undoes_all;    /* this undo marked its step as undone */
    struct list edits;  /* by when they began */
    struct map *latest; /* edit by path, while it is open */
};

struct steps {
    struct blobs *blobs;
    struct list all; /* of struct recorded, by their last change */
    struct map *by_id;
    uint64_t last_id;
    uint64_t last_edit;
    size_t edit_count;
};

void steps_start(struct steps *steps, struct blobs *blobs);
void steps_free(struct steps *steps);

struct recorded *steps_find(const struct steps *steps, uint64_t id);
/* An open and empty one. It takes over the names of the terminals. */
NEVER_NULL struct recorded *steps_add(struct steps *steps, struct timeline_step about);
/* Copies `edit` into an open step, or carries on the one that it follows from. */
void steps_add_edit(struct steps *steps, struct recorded *step, const struct edit *edit);
void steps_close(struct recorded *step);
void steps_drop(struct steps *steps, struct recorded *step);

bool steps_is_omitted(const struct edit *edit);
/* False if it has changed nothing, or only .git. */
bool steps_is_listed(const struct recorded *step);
/* Whether it has changed anything that is stored. */
bool steps_has_content(const struct recorded *step);
/* The newest agent's step, or where there is none the newest of the sandbox's. May be NULL. */
struct recorded *steps_default(const struct steps *steps, bool passes_over_undone);
