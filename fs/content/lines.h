/* A text of less than 4 GiB as lines, each with its newline. */
#pragma once

#include "core/base/buf.h"

#include <stdbool.h>

enum { LINES_MAX = 1000000, LINES_STRETCH_MAX = 20000 };

struct lines {
    const struct buf *content; /* borrowed */
    uint32_t *starts;          /* one more than `count` */
    size_t count;
};

struct lines lines_split(const struct buf *content);
void lines_free(struct lines *lines);
bool lines_match(const struct lines *a, size_t a_index, const struct lines *b, size_t b_index);
/* Narrows two copies, not to be freed, to where they differ. Returns how many lines come before. */
size_t lines_trim(struct lines *a, struct lines *b);
/* Borrowed. */
struct buf lines_bytes(const struct lines *lines);

/*
 * Whether a diff of the two is quick. Neither has more than LINES_MAX lines; and where they differ
 * they have at most LINES_STRETCH_MAX together, or about 2,800 are added or removed.
 */
bool lines_are_close(const struct lines *one, const struct lines *other);
