/*
 * Long runs of bytes in open files. These block, so offload a long one. They pass over holes
 * without reading them, and those that can fail return 0 or a negative errno.
 */
#pragma once

#include <stdbool.h>
#include <stdint.h>

enum { BYTE_RANGE_SHORT = 1 << 20 }; /* so much may be read on the loop */

struct byte_range {
    int fd;
    uint64_t offset;
    uint64_t size;
};

/* Makes `to`, which ends at `at`, longer by as much of `from` as there is. */
int byte_range_copy(struct byte_range from, int to, uint64_t at, uint64_t *copied);
/* Whether two whole files have the same bytes. */
bool byte_range_files_equal(int one, int other);
/* Gives `target`, which has the content of `old`, that of `new`. Writes only blocks that differ. */
int byte_range_patch(int target, int old, int new);
/* Whether `target` is what an interrupted byte_range_patch can leave. */
bool byte_range_is_half_patched(int target, int old, int new);
