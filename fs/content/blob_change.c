/* The part of blob.h by which a blob becomes another version, keeping the blocks that it can. */
#include "core/base/file.h"
#include "fs/content/blob_internal.h"

#include <string.h>
#include <sys/file.h>
#include <sys/stat.h>
#include <unistd.h>

enum { AMENDED_BLOCKS = 1024 };

static int move_to_copy(struct blob *blob)
{
    if (blob->size > BLOB_COPY_LIMIT)
        return -EBUSY;
    int from = blob->fd;
    const int to = cache_create(blob->folder, blob->key);
    if (to < 0)
        return to;
    blob->fd = to;
    blob->identity = 0;
    blob_hold(blob, to);
    const int result = blocks_copy(from, to, blob_file_size(blob->size));
    file_close(&from);
    cache_grew(blob->folder, blob->size);
    return result;
}

/* Others may have its file open, and a kept save or a version for merging may be a link of it. */
static int own_file(struct blob *blob, bool changes_bytes)
{
    struct stat status;
    if (blob->place != PLACE_IN_CACHE || blob_fd(blob) < 0 || fstat(blob->fd, &status) < 0 ||
        status.st_nlink == 0)
        return -ENOENT;
    const bool is_shared =
        (changes_bytes && status.st_nlink > 1) || flock(blob->fd, LOCK_EX | LOCK_NB) < 0;
    return is_shared ? move_to_copy(blob) : 0;
}

/* Gives it these hashes, and the states that go with them. */
static int reshape(struct blob *blob, uint64_t key, uint64_t size, const uint64_t *hashes)
{
    const size_t count = blocks_count(size), old_count = blocks_count(blob->size);
    int result = cache_rename(blob->folder, blob->key, key);
    if (result < 0)
        return result;
    blob->key = key;
    blob->size = size;
    blob->states = mem_resize(blob->states, count + 1, 1);
    memset(blob->counts, 0, sizeof blob->counts);
    for (size_t i = 0; i < count; i++) {
        if (i >= old_count || !(hashes[i] & 1))
            blob->states[i] = hashes[i] ? BLOCK_DOUBTED : BLOCK_MISSING;
        blob->counts[blob->states[i]]++;
    }
    result = blob_write_hashes(blob, blob->fd, 0, hashes, count);
    if (result == 0 && ftruncate(blob->fd, (off_t)blob_file_size(size)) < 0)
        result = -errno;
    flock(blob->fd, blob_is_large(blob) ? LOCK_SH | LOCK_NB : LOCK_UN);
    return result;
}

static void doubt_all(uint64_t *hashes, size_t count)
{
    for (size_t i = 0; i < count; i++)
        hashes[i] &= ~UINT64_C(1);
}

void blob_doubt(struct blob *blob)
{
    const size_t count = blocks_count(blob->size);
    uint64_t *hashes = blob_read_all_hashes(blob, 0);
    doubt_all(hashes, count);
    blob_set_all(blob, BLOCK_UNCHECKED);
    if (blob->place != PLACE_IN_CACHE || blob_write_hashes(blob, blob->fd, 0, hashes, count) < 0)
        blob_clear(blob);
    free(hashes);
}

int blob_pass_on(struct blob *blob, uint64_t key, uint64_t size)
{
    const size_t count = blocks_count(size);
    int result = own_file(blob, true);
    uint64_t *hashes = blob_read_all_hashes(blob, count);
    doubt_all(hashes, count);
    /* A last block that has another length now is not worth comparing. */
    if (size != blob->size)
        hashes[SMALLER(size, blob->size) / BLOCK_SIZE] = 0;
    if (result == 0)
        result = reshape(blob, key, size, hashes);
    free(hashes);
    return result;
}

static struct span span_of(const struct patch *patch, size_t block)
{
    const uint64_t start = (uint64_t)block * BLOCK_SIZE;
    return (struct span){start, SMALLER(start + BLOCK_SIZE, patch->size)};
}

static bool is_affected(const struct blob *blob, const struct patch *patch, size_t block)
{
    const struct span span = span_of(patch, block);
    return span.end > patch->kept || patch_touches(patch, span) ||
           span.end != SMALLER(span.start + BLOCK_SIZE, blob->size);
}

static int amend_block(struct blob *blob, const struct patch *patch, int fd, size_t block)
{
    const struct span span = span_of(patch, block), old = patch_narrow(patch, span);
    uint8_t *bytes = mem_alloc(BLOCK_SIZE, 1);
    int result = old.end == 0 ? 0
                              : file_read_at(blob->fd, bytes + (old.start - span.start),
                                             old.end - old.start, (int64_t)old.start, NULL);
    if (result == 0)
        result = patch_overlay(patch, fd, span, bytes);
    if (result == 0)
        result = blob_write_blocks(blob, block, bytes, 1);
    free(bytes);
    return result;
}

/* An affected block is missing from the start, so that a crash leaves no old one under `key`. */
int blob_amend(struct blob *blob, uint64_t key, const struct patch *patch, int fd)
{
    const size_t count = blocks_count(patch->size);
    int result = own_file(blob, patch->kept < blob->size ||
                                    patch_touches(patch, (struct span){0, blob->size}));
    if (result < 0)
        return result;
    uint64_t *hashes = blob_read_all_hashes(blob, count);
    size_t *due = mem_alloc(SMALLER(count, (size_t)AMENDED_BLOCKS) + 1, sizeof *due), due_count = 0;
    for (size_t block = 0; block < count; block++) {
        if (!is_affected(blob, patch, block))
            continue;
        hashes[block] = 0;
        if (due_count < AMENDED_BLOCKS &&
            (patch_narrow(patch, span_of(patch, block)).end == 0 || blob_has_block(blob, block)))
            due[due_count++] = block;
    }
    result = reshape(blob, key, patch->size, hashes);
    for (size_t i = 0; i < due_count && result == 0; i++)
        result = amend_block(blob, patch, fd, due[i]);
    cache_grew(blob->folder, (uint64_t)due_count * BLOCK_SIZE);
    free(due);
    free(hashes);
    return result;
}
