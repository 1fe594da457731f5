/* The tree as it was last looked at. Its contents are stored, since a change is seen too late. */
#pragma once

#include "core/base/list.h"
#include "core/base/map.h"
#include "guest/history/blobs.h"

struct known {
    struct list_link sibling;
    struct known *parent;
    struct list children;
    struct capture capture;
    uint64_t stamp; /* see struct file_entry; 0 where it has to be read again */
    uint64_t inode;
    int64_t mtime;
    char *rules;        /* a directory's lines of .gitignore; or NULL */
    bool is_repository; /* so rules from above do not reach into it */
    char path[];
};

struct baseline {
    struct blobs *blobs;
    struct map *by_path;
    uint64_t bytes; /* of its contents, as they are in the tree */
};

void baseline_start(struct baseline *baseline, struct blobs *blobs);
void baseline_free(struct baseline *baseline);
/* Leaves only the root, which has not been reached. */
void baseline_clear(struct baseline *baseline);

struct known *baseline_find(const struct baseline *baseline, const char *path);
/* Under something that is omitted it is omitted too. */
struct capture baseline_capture(const struct baseline *baseline, const char *path);
/* Returns NULL after a removal, which takes the children along, and if the parent is unknown. */
struct known *baseline_set(struct baseline *baseline, const char *path,
                           const struct capture *capture, uint64_t stamp);
/* The next in an order that has parents first; NULL after the last one under `top`. */
struct known *baseline_next(const struct known *known, const struct known *top);
/* Whether a directory at `path`, which is in `parent`, would be ignored. */
bool baseline_ignores(const struct known *parent, const char *path);
