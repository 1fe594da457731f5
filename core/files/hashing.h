/* The hash by which a body that was assembled from a delta is checked. */
#pragma once

#include "core/task/task.h"

/* XXH3_64bits of the first `size` bytes, read off the loop. Returns 0 or a negative errno. */
int hashing_file(struct task *task, int fd, uint64_t size, uint64_t *hash);
