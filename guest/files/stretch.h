/*
 * Long runs of bytes in open files. These block, so offload a long one. They pass over holes
 * without reading them, and those that can fail return 0 or a negative errno.
 */
#pragma once

#include <stdbool.h>
#include <stdint.h>

enum { STRETCH_SHORT = 1 << 20 }; /* so much may be read on the loop */

struct stretch {
    int fd;
    uint64_t offset;
    uint64_t size;
};

/* Makes `to`, which ends at `at`, longer by as much of `from` as there is. */
int stretch_copy(struct stretch from, int to, uint64_t at, uint64_t *copied);
/* Whether two whole files have the same bytes. */
bool stretch_files_equal(int one, int other);
/* Gives `target`, which has the content of `old`, that of `new`. Writes only blocks that differ. */
int stretch_patch(int target, int old, int new);
/* Whether `target` is what an interrupted stretch_patch can leave. */
bool stretch_is_blend(int target, int old, int new);
