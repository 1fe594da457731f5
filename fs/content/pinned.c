#include "fs/content/pinned.h"

#include "core/base/file.h"
#include "core/base/path.h"
#include "core/base/text.h"

#include <fts.h>
#include <string.h>
#include <sys/stat.h>
#include <time.h>
#include <unistd.h>

enum { FILE_LIMIT = 64 << 20, LAPSE_SECONDS = 90 * 24 * 3600, FOLDER_LEVEL = 2 };

void pinned_add(struct pinned *pinned, uint64_t key)
{
    pinned->keys = mem_grow(pinned->keys, &pinned->capacity, pinned->count + 1, sizeof key);
    pinned->keys[pinned->count++] = key;
}

void pinned_free(struct pinned *pinned)
{
    free(pinned->keys);
    *pinned = (struct pinned){0};
}

static int compare_keys(const void *left, const void *right)
{
    const uint64_t a = *(const uint64_t *)left, b = *(const uint64_t *)right;
    return (a > b) - (a < b);
}

/* The file has `bytes`, and then the keys in order. */
int pinned_store(struct pinned *pinned, const char *folder, struct error *error)
{
    char *path = path_join(folder, PINNED_FILE);
    struct buf out = {0};
    int result = 0;
    if (pinned->count > 0) {
        qsort(pinned->keys, pinned->count, sizeof *pinned->keys, compare_keys);
        buf_append(&out, &pinned->bytes, sizeof pinned->bytes);
        buf_append(&out, pinned->keys, pinned->count * sizeof *pinned->keys);
        result = file_replace(path, out.data, out.length, error);
    } else if (unlink(path) < 0 && errno != ENOENT) {
        result = error_errno(error, "cannot remove %s", path);
    }
    buf_free(&out);
    free(path);
    return result;
}

struct pinned pinned_load(const char *folder)
{
    char *path = path_join(folder, PINNED_FILE);
    struct pinned pinned = {0};
    struct buf in = {0};
    struct stat status;
    if (stat(path, &status) == 0 && time(NULL) - status.st_mtime < LAPSE_SECONDS &&
        file_read(path, FILE_LIMIT, &in, NULL) == 0 && in.length > sizeof pinned.bytes) {
        memcpy(&pinned.bytes, in.data, sizeof pinned.bytes);
        pinned.keys = mem_copy(in.data + sizeof pinned.bytes, in.length - sizeof pinned.bytes);
        pinned.count = pinned.capacity = in.length / sizeof *pinned.keys - 1;
    }
    buf_free(&in);
    free(path);
    return pinned;
}

bool pinned_has(const struct pinned *pinned, uint64_t key)
{
    return pinned->count > 0 &&
           bsearch(&key, pinned->keys, pinned->count, sizeof key, compare_keys);
}

uint64_t pinned_elsewhere(const char *folder)
{
    char *provider = path_parent(folder), *top = path_parent(provider);
    FTS *walk = fts_open((char *[]){top, NULL}, FTS_PHYSICAL | FTS_NOCHDIR, NULL);
    uint64_t bytes = 0;
    for (FTSENT *entry; walk && (entry = fts_read(walk));) {
        if (entry->fts_info != FTS_D || entry->fts_level != FOLDER_LEVEL)
            continue;
        fts_set(walk, entry, FTS_SKIP);
        if (text_equals(entry->fts_path, folder))
            continue;
        struct pinned other = pinned_load(entry->fts_path);
        bytes += other.bytes;
        pinned_free(&other);
    }
    if (walk)
        fts_close(walk);
    free(top);
    free(provider);
    return bytes;
}
