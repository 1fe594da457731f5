/* A file as blocks, each with a hash. Bytes from a disk are checked against these before use. */
#pragma once

#include <stddef.h>
#include <stdint.h>

enum { BLOCK_SIZE = 64 << 10 };

size_t blocks_count(uint64_t size);
/* Never 0. */
uint64_t blocks_hash(const void *bytes, size_t length);
/* The hashes of the first `size` bytes, to free. Holes are not read. It blocks. */
int blocks_hash_file(int fd, uint64_t size, uint64_t **hashes);
/* One hash for all of them. Never 0. */
uint64_t blocks_digest(const uint64_t *hashes, uint64_t size);
/* Copies the first `size` bytes into an empty file, and keeps holes. It blocks. */
int blocks_copy(int from, int to, uint64_t size);
