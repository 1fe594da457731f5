/*
 * Files on disk, each under a key of its own. It needs no index, so several mounts share it and it
 * outlives them. Any file may vanish at any time.
 */
#pragma once

#include "core/base/buf.h"
#include "core/base/error.h"
#include "core/task/task.h"

struct cache;
struct cache_folder;

/* `limit` is for all sandboxes together. The files that were used longest ago go first. */
NEVER_NULL struct cache *cache_new(uv_loop_t *loop, uint64_t limit);
void cache_free(struct task *task, struct cache *cache);
/* Whether its disk has lately had no space, even after the cache gave up its own. */
bool cache_is_full(const struct cache *cache);
/*
 * Removes the oldest files under `top` that are not pinned (pinned.h), until at most `limit` bytes
 * are left. Returns how many.
 */
size_t cache_trim(const char *top, uint64_t limit);

/* The folder of one sandbox. */
int cache_open_folder(struct cache *cache, const char *provider, const char *id,
                      struct cache_folder **folder, struct error *error);
/* Unless its files are to stay, they go. NULL is allowed. */
void cache_close_folder(struct cache_folder *folder, bool stays);
NEVER_NULL const char *cache_folder_path(const struct cache_folder *folder);
/* Lets all of a sandbox's files be evicted again. */
void cache_unpin(const char *provider, const char *id);
uint64_t cache_limit(const struct cache_folder *folder);
/* Says that bytes were added, so that old files are removed in time. */
void cache_grew(struct cache_folder *folder, uint64_t bytes);
/* The disk is full: removes the older half of the cache now. False if that freed nothing. */
bool cache_make_space(struct cache_folder *folder);
void cache_note_full(struct cache_folder *folder);

/* These return a descriptor, a size or 0, or else a negative errno. */

int cache_open(const struct cache_folder *folder, uint64_t key);
/* A new file, never one that another key or another mount may have open. */
int cache_create(const struct cache_folder *folder, uint64_t key);
int64_t cache_size(const struct cache_folder *folder, uint64_t key);
int cache_store(struct cache_folder *folder, uint64_t key, const void *bytes, size_t length);
/* Replaces `bytes` with the first `length` of the file, which the caller has to check. */
int cache_load(const struct cache_folder *folder, uint64_t key, size_t length, struct buf *bytes);
/* EXDEV from another file system. */
int cache_link_in(const struct cache_folder *folder, uint64_t key, const char *path);
int cache_link(const struct cache_folder *folder, uint64_t from, uint64_t to);
int cache_rename(const struct cache_folder *folder, uint64_t from, uint64_t to);
void cache_remove(const struct cache_folder *folder, uint64_t key);
NEVER_NULL char *cache_path(const struct cache_folder *folder, uint64_t key);
