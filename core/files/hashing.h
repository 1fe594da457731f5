/* Digests of an open file's bytes. These return 0 or a negative errno, and can be cancelled. */
#pragma once

#include "core/task/task.h"

/* XXH3_64bits of the first `size` bytes. */
int hashing_file(struct task *task, int fd, uint64_t size, uint64_t *hash);
/* What POSIX cksum prints for `size` bytes from `offset`. */
int hashing_cksum(struct task *task, int fd, uint64_t offset, uint64_t size, uint32_t *cksum);
