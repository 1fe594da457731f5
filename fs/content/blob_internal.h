/* What blob.c and blob_change.c share. */
#pragma once

#include "fs/content/blob.h"

enum { BLOB_COPY_LIMIT = 256 << 20 };

enum block_state { BLOCK_MISSING, BLOCK_DOUBTED, BLOCK_UNCHECKED, BLOCK_PRESENT };
enum blob_place { PLACE_NONE, PLACE_IN_CACHE, PLACE_IN_FD };

struct blob {
    struct cache_folder *folder;
    uint64_t key;
    uint64_t size;
    enum blob_place place;
    int fd;
    uint64_t identity; /* of the file that `states` describes, if it is large; else 0 */
    size_t counts[BLOCK_PRESENT + 1];
    uint8_t *states;
};

uint64_t blob_file_size(uint64_t size);
void blob_set_all(struct blob *blob, enum block_state state);
bool blob_is_large(const struct blob *blob);
int blob_write_hashes(const struct blob *blob, int fd, size_t first, const uint64_t *hashes,
                      size_t count);
/* To free, with space for at least `least`. One that cannot be read is 0. */
uint64_t *blob_read_all_hashes(struct blob *blob, size_t least);
bool blob_hold(struct blob *blob, int fd);
int blob_write_blocks(struct blob *blob, size_t first, const uint8_t *bytes, size_t count);
