/* A text of less than 4 GiB as lines, each with its newline. */
#pragma once

#include "core/base/buf.h"

#include <stdbool.h>

enum { LINES_STRETCH_MAX = 20000 };

struct lines {
    const struct buf *content; /* borrowed */
    uint32_t *starts;          /* one more than `count` */
    size_t count;
};

struct lines lines_split(const struct buf *content);
void lines_free(struct lines *lines);
bool lines_match(const struct lines *a, size_t a_index, const struct lines *b, size_t b_index);

/*
 * Whether a diff of the two is quick: from the first difference to the last they have no more than
 * LINES_STRETCH_MAX lines together, or else at most about 2,800 lines are added or removed.
 */
bool lines_are_close(const struct lines *whole_a, const struct lines *whole_b);
