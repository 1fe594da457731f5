#include "guest/history/blobs.h"

#include "core/base/file.h"
#include "core/base/map.h"

#include <dirent.h>
#include <fcntl.h>
#include <inttypes.h>
#include <stdio.h>
#include <string.h>
#include <sys/stat.h>
#include <unistd.h>
#include <zstd.h>

enum { HALF_DIGITS = 16, BLOCK = 4096, LEVEL = -4, SCRATCH_KEPT = 1 << 20 };

struct blob {
    uint32_t holders[2]; /* by enum blob_use */
    uint32_t bytes;      /* 0: it is missing */
};

struct blobs {
    int folder;
    struct map *by_hash;
    struct buf unheld; /* the hashes of those that had no holder at some time since the sweep */
    uint64_t bytes;
    uint64_t baseline_bytes;
    ZSTD_CCtx *compressor;
    struct buf packed;
};

struct blob_name {
    char text[2 * HALF_DIGITS + 1];
};

#define HASH_SIZE (2 * sizeof(uint64_t))

static struct blob_name name_of(const uint64_t *hash)
{
    struct blob_name name;
    snprintf(name.text, sizeof name.text, "%016" PRIx64 "%016" PRIx64, hash[0], hash[1]);
    return name;
}

struct blobs *blobs_open(int folder)
{
    struct blobs *blobs = MEM_NEW(struct blobs);
    *blobs = (struct blobs){
        .folder = folder, .by_hash = map_new(), .compressor = mem_require(ZSTD_createCCtx())};
    return blobs;
}

void blobs_close(struct blobs *blobs)
{
    close(blobs->folder);
    map_free(blobs->by_hash, free);
    buf_free(&blobs->unheld);
    buf_free(&blobs->packed);
    ZSTD_freeCCtx(blobs->compressor);
    free(blobs);
}

static struct blob *find_or_add(struct blobs *blobs, const uint64_t *hash)
{
    struct blob *blob = map_get(blobs->by_hash, hash, HASH_SIZE);
    if (!blob) {
        blob = MEM_NEW(struct blob);
        map_put(blobs->by_hash, hash, HASH_SIZE, blob);
    }
    return blob;
}

static bool is_held(const struct blob *blob)
{
    return blob->holders[BLOB_IN_BASELINE] > 0 || blob->holders[BLOB_IN_STEP] > 0;
}

static void replace(struct blobs *blobs, struct blob *blob, struct blob next)
{
    blobs->bytes -= is_held(blob) ? blob->bytes : 0;
    blobs->baseline_bytes -= blob->holders[BLOB_IN_BASELINE] ? blob->bytes : 0;
    *blob = next;
    blobs->bytes += is_held(blob) ? blob->bytes : 0;
    blobs->baseline_bytes += blob->holders[BLOB_IN_BASELINE] ? blob->bytes : 0;
}

static void set_size(struct blobs *blobs, struct blob *blob, uint64_t size)
{
    struct blob next = *blob;
    next.bytes = (uint32_t)((size + BLOCK - 1) / BLOCK * BLOCK);
    replace(blobs, blob, next);
}

static bool needs_blob(const struct capture *capture)
{
    return capture_has_content(capture) && capture->size > 0;
}

static void count_holder(struct blobs *blobs, const struct capture *capture, enum blob_use use,
                         bool is_added)
{
    if (!needs_blob(capture))
        return;
    struct blob *blob = find_or_add(blobs, capture->hash);
    struct blob next = *blob;
    next.holders[use] = is_added ? next.holders[use] + 1 : next.holders[use] - 1;
    replace(blobs, blob, next);
    if (!is_held(blob))
        buf_append(&blobs->unheld, capture->hash, HASH_SIZE);
}

void blobs_hold(struct blobs *blobs, const struct capture *capture, enum blob_use use)
{
    count_holder(blobs, capture, use, true);
}

void blobs_release(struct blobs *blobs, const struct capture *capture, enum blob_use use)
{
    count_holder(blobs, capture, use, false);
}

bool blobs_have(const struct blobs *blobs, const struct capture *capture)
{
    const struct blob *blob = map_get(blobs->by_hash, capture->hash, HASH_SIZE);
    return !needs_blob(capture) || (blob && blob->bytes > 0);
}

static void compress(struct blobs *blobs, const struct buf *content)
{
    const size_t space = ZSTD_compressBound(content->length);
    buf_truncate(&blobs->packed, 0);
    const size_t size = ZSTD_compressCCtx(blobs->compressor, buf_reserve(&blobs->packed, space),
                                          space, content->data, content->length, LEVEL);
    if (ZSTD_isError(size))
        mem_exhausted();
    buf_commit(&blobs->packed, size);
}

static void shrink_scratch(struct blobs *blobs)
{
    if (blobs->packed.capacity > SCRATCH_KEPT)
        buf_free(&blobs->packed);
}

/* One that a crash cuts short is not in the journal yet, so it goes at the next start. */
int blobs_put(struct blobs *blobs, const struct capture *capture, const struct buf *content)
{
    if (blobs_have(blobs, capture))
        return 0;
    const struct blob_name name = name_of(capture->hash);
    int fd = openat(blobs->folder, name.text, O_WRONLY | O_CREAT | O_TRUNC | O_CLOEXEC, 0600);
    if (fd < 0)
        return -errno;
    compress(blobs, content);
    const int result = file_write_all(fd, blobs->packed.data, blobs->packed.length, NULL);
    file_close(&fd);
    if (result < 0) {
        unlinkat(blobs->folder, name.text, 0);
    } else {
        set_size(blobs, find_or_add(blobs, capture->hash), blobs->packed.length);
        buf_append(&blobs->unheld, capture->hash, HASH_SIZE);
    }
    shrink_scratch(blobs);
    return result;
}

static bool unpack_content(const struct buf *packed, const struct capture *capture,
                           struct buf *content)
{
    if (ZSTD_decompress(buf_reserve(content, capture->size), capture->size, packed->data,
                        packed->length) != capture->size)
        return false;
    buf_commit(content, capture->size);
    const struct capture found = capture_of(capture->type, 0, content);
    return capture_same_content(&found, capture);
}

int blobs_read(struct blobs *blobs, const struct capture *capture, struct buf *content)
{
    buf_truncate(content, 0);
    if (!needs_blob(capture))
        return 0;
    buf_truncate(&blobs->packed, 0);
    int fd = openat(blobs->folder, name_of(capture->hash).text, O_RDONLY | O_CLOEXEC);
    int result =
        fd < 0 ? -errno : file_read_fd(fd, ZSTD_compressBound(capture->size), &blobs->packed, NULL);
    file_close(&fd);
    if (result == 0 && !unpack_content(&blobs->packed, capture, content))
        result = -EBADMSG;
    struct blob *blob = map_get(blobs->by_hash, capture->hash, HASH_SIZE);
    if (result < 0 && blob)
        set_size(blobs, blob, 0);
    shrink_scratch(blobs);
    return result;
}

void blobs_sweep(struct blobs *blobs)
{
    for (size_t at = 0; at < blobs->unheld.length; at += HASH_SIZE) {
        uint64_t hash[2];
        memcpy(hash, blobs->unheld.data + at, HASH_SIZE);
        const struct blob *blob = map_get(blobs->by_hash, hash, HASH_SIZE);
        if (!blob || is_held(blob))
            continue;
        unlinkat(blobs->folder, name_of(hash).text, 0);
        free(map_remove(blobs->by_hash, hash, HASH_SIZE));
    }
    buf_free(&blobs->unheld);
}

static struct blob *find_by_name(const struct blobs *blobs, const char *name)
{
    if (strlen(name) != 2 * HALF_DIGITS)
        return NULL;
    char first[HALF_DIGITS + 1] = "";
    memcpy(first, name, HALF_DIGITS);
    const uint64_t hash[] = {strtoull(first, NULL, 16), strtoull(name + HALF_DIGITS, NULL, 16)};
    return map_get(blobs->by_hash, hash, HASH_SIZE);
}

void blobs_reconcile(struct blobs *blobs)
{
    blobs_sweep(blobs);
    DIR *listing = fdopendir(openat(blobs->folder, ".", O_RDONLY | O_DIRECTORY | O_CLOEXEC));
    if (!listing)
        return;
    for (const struct dirent *entry = readdir(listing); entry; entry = readdir(listing)) {
        struct blob *blob = find_by_name(blobs, entry->d_name);
        struct stat status;
        if (!blob)
            unlinkat(blobs->folder, entry->d_name, 0);
        else if (fstatat(blobs->folder, entry->d_name, &status, 0) == 0)
            set_size(blobs, blob, (uint64_t)status.st_size);
    }
    closedir(listing);
}

uint64_t blobs_bytes(const struct blobs *blobs)
{
    return blobs->bytes;
}

uint64_t blobs_baseline_bytes(const struct blobs *blobs)
{
    return blobs->baseline_bytes;
}
