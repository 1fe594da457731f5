/*
 * One version's bytes in the cache, whole or in part. Its file has the bytes in their places, and
 * after them a hash for each block that is there. So a block that a power cut has damaged is merely
 * missing. A large one passes from version to version: its blocks are then doubted, until they have
 * been compared with the sandbox's. Functions that return an int give 0 or a negative errno.
 */
#pragma once

#include "fs/content/blocks.h"
#include "fs/content/cache.h"
#include "fs/content/patch.h"

enum { BLOB_LARGE = 1 << 20 };

struct blob;

/* NULL unless the cache has a file for it. */
struct blob *blob_find(struct cache_folder *folder, uint64_t key, uint64_t size);
/* One without any block. */
NEVER_NULL struct blob *blob_new(struct cache_folder *folder, uint64_t key, uint64_t size);
/*
 * A whole one from the first `size` bytes of the file at `path`, which nobody else will change and
 * which gets the hashes appended. If the cache cannot take it, it lasts until blob_rest.
 */
struct blob *blob_adopt(struct cache_folder *folder, uint64_t key, const char *path, uint64_t size,
                        const uint64_t *hashes);
/* Unless it is to `stay`, its file goes too. NULL is allowed. */
void blob_free(struct blob *blob, bool stays);

uint64_t blob_key(const struct blob *blob);
uint64_t blob_size(const struct blob *blob);
void blob_rekey(struct blob *blob, uint64_t key);
/* Gives its file a second key, for reading its bytes by cache_load. */
int blob_link(const struct blob *blob, uint64_t key);

/* A borrowed descriptor, or a negative errno; then no block is there any more. */
int blob_fd(struct blob *blob);
/* A descriptor of the caller's own, under which the bytes stay as they are. */
int blob_open(struct blob *blob);
/* Closes the borrowed one. */
void blob_rest(struct blob *blob);
bool blob_has_block(struct blob *blob, size_t block);
bool blob_is_doubted(struct blob *blob, size_t block);
bool blob_has(struct blob *blob, uint64_t offset, uint64_t size);
/* Without looking at the disk: whether every block has been found to be there. */
bool blob_is_whole(const struct blob *blob);
/* Without looking at the disk: whether a block is known to be missing or doubted. */
bool blob_has_gap(const struct blob *blob);
uint64_t blob_bytes_present(const struct blob *blob);

/*
 * Takes the whole blocks among these bytes, which begin with one. On a full disk it `may_borrow`
 * memory instead, until blob_rest.
 */
int blob_write(struct blob *blob, uint64_t offset, const void *bytes, size_t length,
               bool may_borrow);
/* `hashes` are the sandbox's, or 0. The doubted blocks among these are then there or missing. */
void blob_compare(struct blob *blob, size_t first, const uint64_t *hashes, size_t count);

/* These make it that of another version. After a failure it is of no use. */

/* The patch, whose log is `fd`, tells the difference. */
int blob_amend(struct blob *blob, uint64_t key, const struct patch *patch, int fd);
/* Nothing does, so every block is doubted. It is a large one, and stays so. */
int blob_pass_on(struct blob *blob, uint64_t key, uint64_t size);

/* For a large one whose key may yet stand for other bytes. */
void blob_doubt(struct blob *blob);
/* Drops every block. */
void blob_clear(struct blob *blob);
