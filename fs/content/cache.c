#include "fs/content/cache.h"

#include "core/base/file.h"
#include "core/base/places.h"
#include "core/base/text.h"
#include "fs/content/pinned.h"

#include <fcntl.h>
#include <fts.h>
#include <inttypes.h>
#include <stdio.h>
#include <sys/stat.h>
#include <unistd.h>

enum {
    TRIM_SHARE = 32, /* it is trimmed whenever it has grown by this part of its limit */
    BLOCK_OVERHEAD = 4096,
    FIRST_TRIM_MS = 5000,
    FULL_FOR_MS = 60000,
};

#define FOLDER "content-1"
#define HALF UINT64_MAX

struct cache {
    struct task_group *tasks;
    struct condition grew;
    uint64_t limit;
    uint64_t added; /* since the last trim */
    int64_t full_until;
};

struct cache_folder {
    struct cache *cache;
    char *path;
    int fd;
};

struct key_name {
    char text[17];
};

static struct key_name name_of(uint64_t key)
{
    struct key_name name;
    snprintf(name.text, sizeof name.text, "%016" PRIx64, key);
    return name;
}

struct cached_file {
    char *path;
    uint64_t bytes;
    int64_t used;
};

static int compare_use(const void *left, const void *right)
{
    const struct cached_file *a = left, *b = right;
    return (a->used > b->used) - (a->used < b->used);
}

size_t cache_trim(const char *top, uint64_t limit)
{
    FTS *walk = fts_open((char *[]){(char *)top, NULL}, FTS_PHYSICAL | FTS_NOCHDIR, NULL);
    struct cached_file *files = NULL;
    size_t count = 0, capacity = 0, removed = 0;
    uint64_t total = 0;
    struct pinned pinned = {0};
    for (const FTSENT *entry; walk && (entry = fts_read(walk));) {
        if (entry->fts_info == FTS_D) {
            pinned_free(&pinned);
            pinned = pinned_load(entry->fts_path);
        }
        if (entry->fts_info != FTS_F || text_starts_with(entry->fts_name, PINNED_FILE))
            continue;
        const struct stat *status = entry->fts_statp;
        const uint64_t bytes = (uint64_t)status->st_blocks * 512;
        total += bytes;
        if (pinned_has(&pinned, strtoull(entry->fts_name, NULL, 16)))
            continue;
        /* One that would push out most of the others goes first. */
        const int64_t used = bytes > limit / 3 * 2 ? 0 : LARGER(status->st_atime, status->st_mtime);
        files = mem_grow(files, &capacity, count + 1, sizeof *files);
        files[count++] = (struct cached_file){mem_string(entry->fts_path), bytes, used};
    }
    pinned_free(&pinned);
    if (walk)
        fts_close(walk);
    limit = limit == HALF ? total / 2 : limit;
    if (total > limit && files)
        qsort(files, count, sizeof *files, compare_use);
    for (size_t i = 0; i < count; i++) {
        if (total > limit && unlink(files[i].path) == 0) {
            total -= files[i].bytes;
            removed += files[i].bytes > 0;
        }
        free(files[i].path);
    }
    free(files);
    return removed;
}

static size_t trim_all(uint64_t limit)
{
    char *top = places_path(PLACE_CACHE, FOLDER);
    const size_t removed = cache_trim(top, limit);
    free(top);
    return removed;
}

static void trim_to_limit(void *argument)
{
    const struct cache *cache = argument;
    trim_all(cache->limit - cache->limit / TRIM_SHARE);
}

static void keep_trimmed(struct task *task, void *argument)
{
    struct cache *cache = argument;
    int result = condition_wait(task, &cache->grew, clock_ms() + FIRST_TRIM_MS);
    for (result = result == -ETIMEDOUT ? 0 : result; result == 0;) {
        cache->added = 0;
        task_offload(task, trim_to_limit, cache);
        while (result == 0 && cache->added < cache->limit / TRIM_SHARE)
            result = condition_wait(task, &cache->grew, CLOCK_NEVER);
    }
}

struct cache *cache_new(uv_loop_t *loop, uint64_t limit)
{
    struct cache *cache = MEM_NEW(struct cache);
    cache->limit = limit;
    cache->tasks = task_group_new(loop);
    task_group_spawn(cache->tasks, keep_trimmed, cache);
    return cache;
}

void cache_free(struct task *task, struct cache *cache)
{
    task_group_close(task, cache->tasks);
    free(cache);
}

bool cache_is_full(const struct cache *cache)
{
    return clock_ms() < cache->full_until;
}

int cache_open_folder(struct cache *cache, const char *provider, const char *id,
                      struct cache_folder **folder, struct error *error)
{
    char *name = mem_format(FOLDER "/%s/%s", provider, id), *path = NULL;
    int fd = -1, result = places_directory(PLACE_CACHE, name, &path, error);
    if (result == -ENOSPC && trim_all(HALF) > 0)
        result = places_directory(PLACE_CACHE, name, &path, error);
    if (result == 0 && (fd = open(path, O_PATH | O_DIRECTORY | O_CLOEXEC)) < 0)
        result = error_errno(error, "cannot open %s", path);
    if (result == 0)
        *folder = mem_copy(&(struct cache_folder){cache, mem_string(path), fd}, sizeof **folder);
    free(name);
    free(path);
    return result;
}

void cache_close_folder(struct cache_folder *folder, bool stays)
{
    if (!folder)
        return;
    if (!stays)
        file_remove_tree(folder->path, NULL);
    close(folder->fd);
    free(folder->path);
    free(folder);
}

const char *cache_folder_path(const struct cache_folder *folder)
{
    return folder->path;
}

void cache_unpin(const char *provider, const char *id)
{
    char *name = mem_format(FOLDER "/%s/%s", provider, id), *path = places_path(PLACE_CACHE, name);
    pinned_store(&(struct pinned){0}, path, NULL);
    free(path);
    free(name);
}

uint64_t cache_limit(const struct cache_folder *folder)
{
    return folder->cache->limit;
}

void cache_grew(struct cache_folder *folder, uint64_t bytes)
{
    struct cache *cache = folder->cache;
    cache->added += bytes + BLOCK_OVERHEAD;
    if (cache->added >= cache->limit / TRIM_SHARE)
        condition_signal(&cache->grew);
}

bool cache_make_space(struct cache_folder *folder)
{
    (void)folder;
    return trim_all(HALF) > 0;
}

void cache_note_full(struct cache_folder *folder)
{
    folder->cache->full_until = clock_ms() + FULL_FOR_MS;
}

int cache_open(const struct cache_folder *folder, uint64_t key)
{
    const int fd = openat(folder->fd, name_of(key).text, O_RDWR | O_CLOEXEC);
    return fd < 0 ? -errno : fd;
}

int64_t cache_size(const struct cache_folder *folder, uint64_t key)
{
    struct stat status;
    return fstatat(folder->fd, name_of(key).text, &status, 0) == 0 ? status.st_size : -errno;
}

void cache_remove(const struct cache_folder *folder, uint64_t key)
{
    unlinkat(folder->fd, name_of(key).text, 0);
}

int cache_create(const struct cache_folder *folder, uint64_t key)
{
    const int flags = O_RDWR | O_CREAT | O_EXCL | O_CLOEXEC;
    int fd = openat(folder->fd, name_of(key).text, flags, 0600);
    if (fd < 0 && errno == EEXIST) {
        cache_remove(folder, key);
        fd = openat(folder->fd, name_of(key).text, flags, 0600);
    }
    return fd < 0 ? -errno : fd;
}

int cache_store(struct cache_folder *folder, uint64_t key, const void *bytes, size_t length)
{
    const int fd = cache_create(folder, key);
    if (fd < 0)
        return fd;
    const int result = file_write_all(fd, bytes, length, NULL);
    close(fd);
    if (result < 0)
        cache_remove(folder, key);
    cache_grew(folder, length);
    return result;
}

int cache_load(const struct cache_folder *folder, uint64_t key, size_t length, struct buf *bytes)
{
    buf_truncate(bytes, 0);
    const int fd = cache_open(folder, key);
    if (fd < 0)
        return fd;
    const int result = file_read_at(fd, buf_reserve(bytes, length), length, 0, NULL);
    buf_commit(bytes, result == 0 ? length : 0);
    close(fd);
    return result;
}

int cache_link_in(const struct cache_folder *folder, uint64_t key, const char *path)
{
    int result = linkat(AT_FDCWD, path, folder->fd, name_of(key).text, 0);
    if (result < 0 && errno == EEXIST) {
        cache_remove(folder, key);
        result = linkat(AT_FDCWD, path, folder->fd, name_of(key).text, 0);
    }
    return result < 0 ? -errno : 0;
}

int cache_link(const struct cache_folder *folder, uint64_t from, uint64_t to)
{
    char *path = cache_path(folder, from);
    const int result = cache_link_in(folder, to, path);
    free(path);
    return result;
}

int cache_rename(const struct cache_folder *folder, uint64_t from, uint64_t to)
{
    return renameat(folder->fd, name_of(from).text, folder->fd, name_of(to).text) < 0 ? -errno : 0;
}

char *cache_path(const struct cache_folder *folder, uint64_t key)
{
    return mem_format("%s/%s", folder->path, name_of(key).text);
}
