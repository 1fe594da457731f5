#include "fs/content/blob.h"

#include "core/base/file.h"

#include <fcntl.h>
#include <string.h>
#include <sys/mman.h>
#include <unistd.h>

enum { COPY_LIMIT = 256 << 20, BORROW_LIMIT = 256 << 20 };

enum block_state { BLOCK_MISSING, BLOCK_UNCHECKED, BLOCK_PRESENT };
enum blob_place { PLACE_NONE, PLACE_IN_CACHE, PLACE_IN_FD };

struct blob {
    struct cache_folder *folder;
    uint64_t key;
    uint64_t size;
    enum blob_place place;
    int fd;
    size_t counts[BLOCK_PRESENT + 1];
    uint8_t *states;
};

static uint64_t file_size(uint64_t size)
{
    return size + blocks_count(size) * sizeof(uint64_t);
}

static void set_all(struct blob *blob, enum block_state state)
{
    const size_t count = blocks_count(blob->size);
    memset(blob->counts, 0, sizeof blob->counts);
    memset(blob->states, state, count);
    blob->counts[state] = count;
}

static void set_state(struct blob *blob, size_t block, enum block_state state)
{
    blob->counts[blob->states[block]]--;
    blob->counts[state]++;
    blob->states[block] = state;
}

struct blob *blob_new(struct cache_folder *folder, uint64_t key, uint64_t size)
{
    struct blob *blob = MEM_NEW(struct blob);
    *blob = (struct blob){.folder = folder, .key = key, .size = size, .fd = -1};
    blob->states = mem_alloc(blocks_count(size) + 1, 1);
    set_all(blob, BLOCK_MISSING);
    return blob;
}

struct blob *blob_find(struct cache_folder *folder, uint64_t key, uint64_t size)
{
    if (cache_size(folder, key) != (int64_t)file_size(size))
        return NULL;
    struct blob *blob = blob_new(folder, key, size);
    blob->place = PLACE_IN_CACHE;
    set_all(blob, BLOCK_UNCHECKED);
    return blob;
}

void blob_clear(struct blob *blob)
{
    if (blob->place == PLACE_IN_CACHE)
        cache_remove(blob->folder, blob->key);
    file_close(&blob->fd);
    blob->place = PLACE_NONE;
    set_all(blob, BLOCK_MISSING);
}

void blob_free(struct blob *blob, bool stays)
{
    if (!blob)
        return;
    if (!stays)
        blob_clear(blob);
    file_close(&blob->fd);
    free(blob->states);
    free(blob);
}

static int write_hashes(int fd, uint64_t size, size_t first, const uint64_t *hashes, size_t count)
{
    return file_write_at(fd, hashes, count * sizeof *hashes,
                         (int64_t)(size + first * sizeof *hashes), NULL);
}

/* The journal and the cache may lie on different file systems. */
static int copy_in(struct blob *blob, const uint64_t *hashes)
{
    int to = blob->size <= COPY_LIMIT ? cache_create(blob->folder, blob->key) : -EFBIG;
    if (to < 0)
        return to;
    int result = blocks_copy(blob->fd, to, blob->size);
    if (result == 0)
        result = write_hashes(to, blob->size, 0, hashes, blocks_count(blob->size));
    file_close(&to);
    if (result < 0)
        cache_remove(blob->folder, blob->key);
    return result;
}

struct blob *blob_adopt(struct cache_folder *folder, uint64_t key, const char *path, uint64_t size,
                        const uint64_t *hashes)
{
    const int fd = open(path, O_RDWR | O_CLOEXEC);
    if (fd < 0)
        return NULL;
    struct blob *blob = blob_new(folder, key, size);
    blob->fd = fd;
    blob->place = PLACE_IN_FD;
    set_all(blob, BLOCK_PRESENT);
    if (size > cache_limit(folder) / 2)
        return blob;
    if (write_hashes(fd, size, 0, hashes, blocks_count(size)) == 0 &&
        cache_link_in(folder, key, path) == 0) {
        blob->place = PLACE_IN_CACHE;
    } else if (copy_in(blob, hashes) == 0) {
        blob->place = PLACE_IN_CACHE;
        file_close(&blob->fd);
    }
    cache_grew(folder, size);
    return blob;
}

uint64_t blob_key(const struct blob *blob)
{
    return blob->key;
}

uint64_t blob_size(const struct blob *blob)
{
    return blob->size;
}

void blob_rekey(struct blob *blob, uint64_t key)
{
    if (key != blob->key &&
        (blob->place != PLACE_IN_CACHE || cache_rename(blob->folder, blob->key, key) == 0))
        blob->key = key;
}

int blob_link(const struct blob *blob, uint64_t key)
{
    return blob->place == PLACE_IN_CACHE ? cache_link(blob->folder, blob->key, key) : -ENOENT;
}

int blob_fd(struct blob *blob)
{
    if (blob->fd >= 0)
        return blob->fd;
    const int fd = blob->place == PLACE_NONE ? -ENOENT : cache_open(blob->folder, blob->key);
    if (fd == -ENOENT) {
        blob->place = PLACE_NONE;
        set_all(blob, BLOCK_MISSING);
    }
    blob->fd = LARGER(fd, -1);
    return fd;
}

void blob_rest(struct blob *blob)
{
    if (blob->place == PLACE_IN_FD)
        blob_clear(blob);
    file_close(&blob->fd);
}

static size_t length_of(const struct blob *blob, size_t block)
{
    return SMALLER(blob->size - (uint64_t)block * BLOCK_SIZE, (uint64_t)BLOCK_SIZE);
}

static bool is_intact(struct blob *blob, size_t block)
{
    const size_t length = length_of(blob, block);
    uint64_t hash = 0;
    if (file_read_at(blob->fd, &hash, sizeof hash, (int64_t)(blob->size + block * sizeof hash),
                     NULL) < 0 ||
        hash == 0)
        return false;
    uint8_t *bytes = mem_resize(NULL, length, 1);
    const bool intact =
        file_read_at(blob->fd, bytes, length, (int64_t)block * BLOCK_SIZE, NULL) == 0 &&
        blocks_hash(bytes, length) == hash;
    free(bytes);
    return intact;
}

bool blob_has_block(struct blob *blob, size_t block)
{
    if (blob->states[block] == BLOCK_UNCHECKED && blob_fd(blob) >= 0)
        set_state(blob, block, is_intact(blob, block) ? BLOCK_PRESENT : BLOCK_MISSING);
    return blob->states[block] == BLOCK_PRESENT;
}

bool blob_has(struct blob *blob, uint64_t offset, uint64_t size)
{
    const size_t past = blocks_count(SMALLER(offset + size, blob->size));
    for (size_t block = offset / BLOCK_SIZE; block < past && !blob_is_whole(blob); block++)
        if (!blob_has_block(blob, block))
            return false;
    return true;
}

bool blob_is_whole(const struct blob *blob)
{
    return blob->counts[BLOCK_PRESENT] == blocks_count(blob->size);
}

bool blob_has_gap(const struct blob *blob)
{
    return blob->counts[BLOCK_MISSING] > 0;
}

uint64_t blob_bytes_present(const struct blob *blob)
{
    return (uint64_t)blob->counts[BLOCK_PRESENT] * BLOCK_SIZE;
}

static int make_file(struct blob *blob)
{
    const int fd = cache_create(blob->folder, blob->key);
    if (fd < 0)
        return fd;
    blob->fd = fd;
    blob->place = PLACE_IN_CACHE;
    /* A single block's hash makes the file long enough. */
    return blob->size > BLOCK_SIZE && ftruncate(fd, (off_t)file_size(blob->size)) < 0 ? -errno : 0;
}

static int write_blocks(struct blob *blob, size_t first, const uint8_t *bytes, size_t count)
{
    int result = blob_fd(blob) == -ENOENT ? make_file(blob) : SMALLER(blob_fd(blob), 0);
    uint64_t *hashes = mem_alloc(count, sizeof *hashes);
    size_t length = 0;
    for (size_t i = 0; i < count; length += length_of(blob, first + i++))
        hashes[i] = blocks_hash(bytes + length, length_of(blob, first + i));
    if (result == 0)
        result = file_write_at(blob->fd, bytes, length, (int64_t)first * BLOCK_SIZE, NULL);
    if (result == 0)
        result = write_hashes(blob->fd, blob->size, first, hashes, count);
    for (size_t i = 0; i < count && result == 0; i++)
        set_state(blob, first + i, BLOCK_PRESENT);
    free(hashes);
    return result;
}

static bool is_full(int result)
{
    return result == -ENOSPC || result == -EDQUOT;
}

int blob_write(struct blob *blob, uint64_t offset, const void *bytes, size_t length,
               bool may_borrow)
{
    const size_t first = offset / BLOCK_SIZE;
    const size_t past =
        offset + length >= blob->size ? blocks_count(blob->size) : (offset + length) / BLOCK_SIZE;
    if (past <= first)
        return 0;
    if (blob->place == PLACE_IN_FD && blob_bytes_present(blob) > BORROW_LIMIT)
        return -ENOSPC;
    int result = write_blocks(blob, first, bytes, past - first);
    if (is_full(result) && may_borrow && cache_make_room(blob->folder))
        result = write_blocks(blob, first, bytes, past - first);
    if (result == 0 && blob->place == PLACE_IN_CACHE)
        cache_grew(blob->folder, length);
    if (!is_full(result))
        return result;
    blob_clear(blob);
    if (!may_borrow)
        return result;
    cache_note_full(blob->folder);
    if ((blob->fd = memfd_create("blob", MFD_CLOEXEC)) < 0)
        return result;
    blob->place = PLACE_IN_FD;
    return write_blocks(blob, first, bytes, past - first);
}

/* The old hashes lie where the new bytes go, so they move first. */
static int move_hashes(struct blob *blob, uint64_t size)
{
    const size_t count = blocks_count(size);
    uint64_t *hashes = mem_alloc(count, sizeof *hashes);
    int result = file_read_at(blob->fd, hashes, blob->size / BLOCK_SIZE * sizeof *hashes,
                              (int64_t)blob->size, NULL);
    if (result == 0)
        result = write_hashes(blob->fd, size, 0, hashes, count);
    free(hashes);
    return result;
}

int blob_extend(struct blob *blob, const void *bytes, size_t length)
{
    const size_t first = blob->size / BLOCK_SIZE, kept = blob->size % BLOCK_SIZE;
    const bool has_start = kept == 0 || blob_has_block(blob, first);
    struct buf tail = {0};
    int result = SMALLER(blob_fd(blob), 0);
    if (result == 0 && has_start)
        result = file_read_at(blob->fd, buf_reserve(&tail, kept), kept, (int64_t)first * BLOCK_SIZE,
                              NULL);
    if (result == 0)
        result = move_hashes(blob, blob->size + length);
    if (result == 0) {
        const size_t count = blocks_count(blob->size + length);
        if (kept > 0)
            blob->counts[blob->states[first]]--;
        blob->states = mem_resize(blob->states, count + 1, 1);
        memset(blob->states + first, BLOCK_MISSING, count - first);
        blob->counts[BLOCK_MISSING] += count - first;
        blob->size += length;
    }
    if (result == 0 && has_start) {
        buf_commit(&tail, kept);
        buf_append(&tail, bytes, length);
        result = blob_write(blob, (uint64_t)first * BLOCK_SIZE, tail.data, tail.length, false);
    }
    buf_free(&tail);
    return result;
}
