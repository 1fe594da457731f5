#include "fs/content/blob.h"

#include "core/base/file.h"
#include "fs/content/blob_internal.h"

#include <fcntl.h>
#include <string.h>
#include <sys/file.h>
#include <sys/mman.h>
#include <sys/stat.h>
#include <unistd.h>

enum { BORROW_LIMIT = 256 << 20 };

uint64_t blob_file_size(uint64_t size)
{
    return size + blocks_count(size) * sizeof(uint64_t);
}

void blob_set_all(struct blob *blob, enum block_state state)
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

bool blob_is_large(const struct blob *blob)
{
    return blob->size >= BLOB_LARGE;
}

struct blob *blob_new(struct cache_folder *folder, uint64_t key, uint64_t size)
{
    struct blob *blob = MEM_NEW(struct blob);
    *blob = (struct blob){.folder = folder, .key = key, .size = size, .fd = -1};
    blob->states = mem_alloc(blocks_count(size) + 1, 1);
    blob_set_all(blob, BLOCK_MISSING);
    return blob;
}

struct blob *blob_find(struct cache_folder *folder, uint64_t key, uint64_t size)
{
    if (cache_size(folder, key) != (int64_t)blob_file_size(size))
        return NULL;
    struct blob *blob = blob_new(folder, key, size);
    blob->place = PLACE_IN_CACHE;
    blob_set_all(blob, BLOCK_UNCHECKED);
    return blob;
}

void blob_clear(struct blob *blob)
{
    if (blob->place == PLACE_IN_CACHE)
        cache_remove(blob->folder, blob->key);
    file_close(&blob->fd);
    blob->place = PLACE_NONE;
    blob->identity = 0;
    blob_set_all(blob, BLOCK_MISSING);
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

/*
 * A stored hash is 0 for a missing block, and lacks bit 0 for a doubted one. In a large blob it is
 * mixed with the key, so that a power cut cannot leave one version's blocks under another's key.
 */
static void mix(const struct blob *blob, uint64_t *hashes, size_t count)
{
    for (size_t i = 0; i < count && blob_is_large(blob); i++)
        hashes[i] ^= hashes[i] ? blob->key << 1 : 0;
}

static int64_t place_of_hash(const struct blob *blob, size_t block)
{
    return (int64_t)(blob->size + block * sizeof(uint64_t));
}

static int read_hashes(const struct blob *blob, size_t first, uint64_t *hashes, size_t count)
{
    const int result =
        file_read_at(blob->fd, hashes, count * sizeof *hashes, place_of_hash(blob, first), NULL);
    mix(blob, hashes, count);
    return result;
}

int blob_write_hashes(const struct blob *blob, int fd, size_t first, const uint64_t *hashes,
                      size_t count)
{
    uint64_t *mixed = mem_copy(hashes, count * sizeof *hashes);
    mix(blob, mixed, count);
    const int result =
        file_write_at(fd, mixed, count * sizeof *mixed, place_of_hash(blob, first), NULL);
    free(mixed);
    return result;
}

uint64_t *blob_read_all_hashes(struct blob *blob, size_t least)
{
    const size_t count = blocks_count(blob->size);
    uint64_t *hashes = mem_alloc(LARGER(count, least) + 1, sizeof *hashes);
    if (blob_fd(blob) < 0 || read_hashes(blob, 0, hashes, count) < 0)
        memset(hashes, 0, count * sizeof *hashes);
    return hashes;
}

/*
 * Whoever has a large one open holds a shared lock, which keeps others from passing it on. While it
 * was closed, another mount may have made a new file under its key.
 */
bool blob_hold(struct blob *blob, int fd)
{
    struct statx status;
    if (!blob_is_large(blob))
        return true;
    if (flock(fd, LOCK_SH | LOCK_NB) < 0 ||
        statx(fd, "", AT_EMPTY_PATH, STATX_INO | STATX_BTIME, &status) < 0)
        return false;
    const uint64_t identity = status.stx_ino ^ (uint64_t)status.stx_btime.tv_nsec << 32;
    if (blob->identity && blob->identity != identity)
        blob_set_all(blob, BLOCK_UNCHECKED);
    blob->identity = identity;
    return true;
}

/* The journal and the cache may lie on different file systems. */
static int copy_in(struct blob *blob, const uint64_t *hashes)
{
    int to = blob->size <= BLOB_COPY_LIMIT ? cache_create(blob->folder, blob->key) : -EFBIG;
    if (to < 0)
        return to;
    int result = blocks_copy(blob->fd, to, blob->size);
    if (result == 0)
        result = blob_write_hashes(blob, to, 0, hashes, blocks_count(blob->size));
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
    blob_set_all(blob, BLOCK_PRESENT);
    if (size > cache_limit(folder) / 2)
        return blob;
    if (blob_write_hashes(blob, fd, 0, hashes, blocks_count(size)) == 0 && blob_hold(blob, fd) &&
        cache_link_in(folder, key, path) == 0) {
        blob->place = PLACE_IN_CACHE;
    } else if (copy_in(blob, hashes) == 0) {
        blob->place = PLACE_IN_CACHE;
        blob->identity = 0;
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

/* Another mount of the sandbox has heard the same news, and was quicker. */
static void follow_rename(struct blob *blob, uint64_t key)
{
    if (cache_size(blob->folder, key) != (int64_t)blob_file_size(blob->size))
        return;
    file_close(&blob->fd);
    blob->key = key;
    blob->identity = 0;
    blob_set_all(blob, BLOCK_UNCHECKED);
}

void blob_rekey(struct blob *blob, uint64_t key)
{
    if (key == blob->key)
        return;
    if (blob->place != PLACE_IN_CACHE) {
        blob->key = key;
        return;
    }
    const bool was_open = blob->fd >= 0;
    const uint64_t old_key = blob->key;
    if (cache_size(blob->folder, old_key) < 0) {
        follow_rename(blob, key);
        return;
    }
    uint64_t *hashes = blob_is_large(blob) ? blob_read_all_hashes(blob, 0) : NULL;
    if (cache_rename(blob->folder, old_key, key) == 0) {
        blob->key = key;
        if (hashes)
            blob_write_hashes(blob, blob->fd, 0, hashes, blocks_count(blob->size));
    }
    if (!was_open)
        file_close(&blob->fd);
    free(hashes);
}

int blob_link(const struct blob *blob, uint64_t key)
{
    return blob->place == PLACE_IN_CACHE ? cache_link(blob->folder, blob->key, key) : -ENOENT;
}

int blob_fd(struct blob *blob)
{
    if (blob->fd >= 0)
        return blob->fd;
    int fd = blob->place == PLACE_NONE ? -ENOENT : cache_open(blob->folder, blob->key);
    if (fd >= 0 && !blob_hold(blob, fd)) {
        close(fd);
        fd = -ENOENT;
    }
    if (fd == -ENOENT) {
        blob->place = PLACE_NONE;
        blob->identity = 0;
        blob_set_all(blob, BLOCK_MISSING);
    }
    blob->fd = LARGER(fd, -1);
    return fd;
}

/* A duplicate would share the lock, and so not count as another user. */
int blob_open(struct blob *blob)
{
    if (blob_fd(blob) < 0)
        return blob_fd(blob);
    char *path = mem_format("/proc/self/fd/%d", blob->fd);
    const int fd = open(path, O_RDONLY | O_CLOEXEC), result = fd < 0 ? -errno : fd;
    if (fd >= 0)
        flock(fd, LOCK_SH | LOCK_NB);
    free(path);
    return result;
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

static enum block_state check(struct blob *blob, size_t block)
{
    const size_t length = length_of(blob, block);
    uint64_t hash = 0;
    if (read_hashes(blob, block, &hash, 1) < 0 || hash == 0)
        return BLOCK_MISSING;
    if (!(hash & 1))
        return blob_is_large(blob) ? BLOCK_DOUBTED : BLOCK_MISSING;
    uint8_t *bytes = mem_resize(NULL, length, 1);
    const bool intact =
        file_read_at(blob->fd, bytes, length, (int64_t)block * BLOCK_SIZE, NULL) == 0 &&
        blocks_hash(bytes, length) == hash;
    free(bytes);
    return intact ? BLOCK_PRESENT : BLOCK_MISSING;
}

static enum block_state state_of(struct blob *blob, size_t block)
{
    if (blob->states[block] == BLOCK_UNCHECKED && blob_fd(blob) >= 0)
        set_state(blob, block, check(blob, block));
    return blob->states[block];
}

bool blob_has_block(struct blob *blob, size_t block)
{
    return state_of(blob, block) == BLOCK_PRESENT;
}

bool blob_is_doubted(struct blob *blob, size_t block)
{
    return state_of(blob, block) == BLOCK_DOUBTED;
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
    return blob->counts[BLOCK_MISSING] + blob->counts[BLOCK_DOUBTED] > 0;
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
    blob_hold(blob, fd);
    /* A single block's hash makes the file long enough. */
    return blob->size > BLOCK_SIZE && ftruncate(fd, (off_t)blob_file_size(blob->size)) < 0 ? -errno
                                                                                           : 0;
}

int blob_write_blocks(struct blob *blob, size_t first, const uint8_t *bytes, size_t count)
{
    int result = blob_fd(blob) == -ENOENT ? make_file(blob) : SMALLER(blob_fd(blob), 0);
    uint64_t *hashes = mem_alloc(count, sizeof *hashes);
    size_t length = 0;
    for (size_t i = 0; i < count; length += length_of(blob, first + i++))
        hashes[i] = blocks_hash(bytes + length, length_of(blob, first + i));
    if (result == 0)
        result = file_write_at(blob->fd, bytes, length, (int64_t)first * BLOCK_SIZE, NULL);
    if (result == 0)
        result = blob_write_hashes(blob, blob->fd, first, hashes, count);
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
    int result = blob_write_blocks(blob, first, bytes, past - first);
    if (is_full(result) && may_borrow && cache_make_space(blob->folder))
        result = blob_write_blocks(blob, first, bytes, past - first);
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
    return blob_write_blocks(blob, first, bytes, past - first);
}

void blob_compare(struct blob *blob, size_t first, const uint64_t *hashes, size_t count)
{
    uint64_t *stored = mem_alloc(count + 1, sizeof *stored);
    const bool is_read = blob_fd(blob) >= 0 && read_hashes(blob, first, stored, count) == 0;
    for (size_t i = 0; i < count; i++) {
        if (!blob_is_doubted(blob, first + i))
            continue;
        stored[i] = is_read && stored[i] && (stored[i] | 1) == hashes[i] ? hashes[i] : 0;
        set_state(blob, first + i, stored[i] ? BLOCK_UNCHECKED : BLOCK_MISSING);
    }
    if (is_read && blob_write_hashes(blob, blob->fd, first, stored, count) < 0)
        blob_clear(blob);
    free(stored);
}
