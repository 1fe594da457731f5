/* What a step did to one path, and taking that apart from what others did there. */
#pragma once

#include "core/base/map.h"
#include "core/history/capture.h"

struct delta_edit {
    struct capture before;
    struct capture after;
};

/* A zeroed one is empty. */
struct delta {
    char *path;
    struct capture now;       /* only for an undo */
    struct delta_edit *edits; /* oldest first; between two, somebody else changed the path */
    size_t count;
    struct map *contents;    /* of struct buf, by hash */
    uint64_t compared_bytes; /* see delta_may_compare */
};

void delta_free(struct delta *delta);
/* Takes over `content`, and returns it as the capture of a file. */
struct capture delta_add_content(struct delta *delta, struct buf *content);
/* Empty for a capture that has none; NULL if it did not come along. */
const struct buf *delta_content(const struct delta *delta, const struct capture *capture);
/* Counts the work, since a hostile guest can name the same large content in countless edits. */
bool delta_may_compare(struct delta *delta, uint64_t bytes);

/* What is there now, without the step's edits. False where later changes overlap them. */
bool delta_take_back(struct delta *delta, struct capture *result);
/* The step's edits as one, without those of others between them. False if they overlap. */
bool delta_sum(struct delta *delta, struct delta_edit *sum);
