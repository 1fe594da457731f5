/*
 * File content on disk, each version under a key of its own. It needs no index, so several mounts
 * share it and it outlives them. Any file may vanish at any time.
 */
#pragma once

#include "core/base/error.h"
#include "core/task/task.h"

/* For all sandboxes together. The files that were used longest ago go first. */
#define CACHE_BYTES (UINT64_C(2) << 30)

struct cache;

NEVER_NULL struct cache *cache_new(uv_loop_t *loop);
void cache_free(struct task *task, struct cache *cache);
/* Opens the folder of one sandbox, which the functions below take. */
int cache_open_folder(const char *provider, const char *id, int *folder, struct error *error);
/* Says that bytes were added, so that old files are removed in time. */
void cache_grew(struct cache *cache, uint64_t bytes);
/* Removes the oldest files in the folders under `top` until at most `limit` bytes are left. */
void cache_trim(const char *top, uint64_t limit);

/* These return a descriptor or 0, or else a negative errno. */

/* ENOENT unless it is there with this size. */
int cache_open(int folder, uint64_t key, uint64_t size);
int cache_create(int folder, uint64_t key);
/* For going on with one that was created. */
int cache_reopen(int folder, uint64_t key);
int cache_store(int folder, uint64_t key, const void *bytes, size_t length);
/* Moves a file in. EXDEV from another file system. */
int cache_adopt(int folder, uint64_t key, const char *path);
int cache_rename(int folder, uint64_t from, uint64_t to);
bool cache_has(int folder, uint64_t key, uint64_t size);
void cache_remove(int folder, uint64_t key);

/* Copies `size` bytes at `offset` to the same offset of another file. It blocks. */
int cache_copy(int from, int to, uint64_t offset, uint64_t size);
int cache_copy_off_loop(struct task *task, int from, int to, uint64_t size);
