/* The paths that have changed since the client was last told, each once, in the order to tell. */
#pragma once

#include "core/base/list.h"
#include "core/base/map.h"
#include "core/link/records.h"

struct change {
    struct list_link link;
    char *path;
    char *moved_from; /* or NULL */
    bool was_written;
    bool lost_watch;   /* the directory that was watched here is no longer here */
    bool is_own_save;  /* so the client has its bytes */
    bool moves_parent; /* a name came or went */
};

/* A zeroed one is empty and ready. */
struct changes {
    struct list order;
    struct map *by_path;
};

/* Leaves it empty and usable. */
void changes_clear(struct changes *changes);
NEVER_NULL struct change *changes_note(struct changes *changes, const char *path);
/* The change of the old name is told after that of the new. */
void changes_note_move(struct changes *changes, const char *from, const char *to);
/* Looks at each path under `root`, posts the events and clears. Returns how many were posted. */
uint64_t changes_post(struct changes *changes, int root, struct records *records);
