#include "fs/store/cache.h"

#include "core/base/file.h"
#include "core/base/places.h"

#include <fcntl.h>
#include <fts.h>
#include <inttypes.h>
#include <stdio.h>
#include <sys/stat.h>
#include <unistd.h>

enum { TRIM_EVERY = 64 << 20, BLOCK_OVERHEAD = 4096, COPY_PIECE = 1 << 20, FIRST_TRIM_MS = 5000 };

#define FOLDER "content-1"

struct cache {
    struct task_group *tasks;
    struct condition grew;
    uint64_t added; /* since the last trim */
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

void cache_trim(const char *top, uint64_t limit)
{
    FTS *walk = fts_open((char *[]){(char *)top, NULL}, FTS_PHYSICAL | FTS_NOCHDIR, NULL);
    struct cached_file *files = NULL;
    size_t count = 0, capacity = 0;
    uint64_t total = 0;
    for (const FTSENT *entry; walk && (entry = fts_read(walk));) {
        if (entry->fts_info != FTS_F)
            continue;
        const struct stat *status = entry->fts_statp;
        files = mem_grow(files, &capacity, count + 1, sizeof *files);
        files[count] = (struct cached_file){mem_string(entry->fts_path), status->st_blocks * 512,
                                            LARGER(status->st_atime, status->st_mtime)};
        total += files[count++].bytes;
    }
    if (walk)
        fts_close(walk);
    if (total > limit && files)
        qsort(files, count, sizeof *files, compare_use);
    for (size_t i = 0; i < count; i++) {
        if (total > limit && unlink(files[i].path) == 0)
            total -= files[i].bytes;
        free(files[i].path);
    }
    free(files);
}

static void trim_all(void *top)
{
    cache_trim(top, CACHE_BYTES - TRIM_EVERY);
}

static void keep_trimmed(struct task *task, void *argument)
{
    struct cache *cache = argument;
    char *top = places_path(PLACE_CACHE, FOLDER);
    int result = task_sleep(task, FIRST_TRIM_MS);
    while (result == 0) {
        cache->added = 0;
        task_offload(task, trim_all, top);
        while (result == 0 && cache->added < TRIM_EVERY)
            result = condition_wait(task, &cache->grew, CLOCK_NEVER);
    }
    free(top);
}

struct cache *cache_new(uv_loop_t *loop)
{
    struct cache *cache = MEM_NEW(struct cache);
    cache->tasks = task_group_new(loop);
    task_group_spawn(cache->tasks, keep_trimmed, cache);
    return cache;
}

void cache_free(struct task *task, struct cache *cache)
{
    task_group_close(task, cache->tasks);
    free(cache);
}

void cache_grew(struct cache *cache, uint64_t bytes)
{
    cache->added += bytes + BLOCK_OVERHEAD;
    if (cache->added >= TRIM_EVERY)
        condition_signal(&cache->grew);
}

int cache_open_folder(const char *provider, const char *id, int *folder, struct error *error)
{
    char *name = mem_format(FOLDER "/%s/%s", provider, id), *path = NULL;
    int result = places_directory(PLACE_CACHE, name, &path, error);
    if (result == 0 && (*folder = open(path, O_PATH | O_DIRECTORY | O_CLOEXEC)) < 0)
        result = error_errno(error, "cannot open %s", path);
    free(name);
    free(path);
    return result;
}

int cache_open(int folder, uint64_t key, uint64_t size)
{
    const int fd = openat(folder, name_of(key).text, O_RDONLY | O_CLOEXEC);
    if (fd < 0)
        return -errno;
    struct stat status;
    if (fstat(fd, &status) == 0 && (uint64_t)status.st_size == size)
        return fd;
    close(fd);
    return -ENOENT;
}

bool cache_has(int folder, uint64_t key, uint64_t size)
{
    struct stat status;
    return fstatat(folder, name_of(key).text, &status, 0) == 0 && (uint64_t)status.st_size == size;
}

void cache_remove(int folder, uint64_t key)
{
    unlinkat(folder, name_of(key).text, 0);
}

int cache_create(int folder, uint64_t key)
{
    const int flags = O_RDWR | O_CREAT | O_EXCL | O_CLOEXEC;
    int fd = openat(folder, name_of(key).text, flags, 0600);
    if (fd < 0 && errno == EEXIST) {
        cache_remove(folder, key);
        fd = openat(folder, name_of(key).text, flags, 0600);
    }
    return fd < 0 ? -errno : fd;
}

int cache_reopen(int folder, uint64_t key)
{
    const int fd = openat(folder, name_of(key).text, O_RDWR | O_CLOEXEC);
    return fd < 0 ? -errno : fd;
}

/* A file that a crash cut short has the wrong size, so it needs no temporary name. */
int cache_store(int folder, uint64_t key, const void *bytes, size_t length)
{
    const int fd = cache_create(folder, key);
    if (fd < 0)
        return fd;
    const int result = file_write_all(fd, bytes, length, NULL);
    close(fd);
    if (result < 0)
        cache_remove(folder, key);
    return result;
}

int cache_adopt(int folder, uint64_t key, const char *path)
{
    return renameat(AT_FDCWD, path, folder, name_of(key).text) < 0 ? -errno : 0;
}

int cache_rename(int folder, uint64_t from, uint64_t to)
{
    return renameat(folder, name_of(from).text, folder, name_of(to).text) < 0 ? -errno : 0;
}

int cache_copy(int from, int to, uint64_t offset, uint64_t size)
{
    off_t source = (off_t)offset, target = source;
    ssize_t copied = 0;
    while (size > 0 && (copied = copy_file_range(from, &source, to, &target, size, 0)) > 0)
        size -= (uint64_t)copied;

    /* The kernel does not copy between all file systems. */
    uint8_t *piece = size > 0 ? mem_resize(NULL, COPY_PIECE, 1) : NULL;
    int result = 0;
    while (result == 0 && size > 0) {
        const size_t length = SMALLER(size, (uint64_t)COPY_PIECE);
        result = file_read_at(from, piece, length, source, NULL);
        if (result == 0)
            result = file_write_at(to, piece, length, source, NULL);
        source += (off_t)length;
        size -= length;
    }
    free(piece);
    return result;
}

struct copy {
    int from;
    int to;
    uint64_t size;
    int result;
};

static void run_copy(void *argument)
{
    struct copy *copy = argument;
    copy->result = cache_copy(copy->from, copy->to, 0, copy->size);
}

int cache_copy_off_loop(struct task *task, int from, int to, uint64_t size)
{
    struct copy copy = {.from = from, .to = to, .size = size};
    task_offload(task, run_copy, &copy);
    return copy.result;
}
