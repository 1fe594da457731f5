#include "fs/content/blob.h"

#include "core/base/file.h"

#include <fcntl.h>
#include <string.h>
#include <sys/file.h>
#include <sys/mman.h>
#include <sys/stat.h>
#include <unistd.h>

enum { COPY_LIMIT = 256 << 20, BORROW_LIMIT = 256 << 20, AMENDED_BLOCKS = 1024 };

enum block_state { BLOCK_MISSING, BLOCK_DOUBTED, BLOCK_UNCHECKED, BLOCK_PRESENT };
enum blob_place { PLACE_NONE, PLACE_IN_CACHE, PLACE_IN_FD };

struct blob {
    struct cache_folder *folder;
    uint64_t key;
    uint64_t size;
    enum blob_place place;
    int fd;
    uint64_t identity; /* of the file that `states` describes, if it is large; else 0 */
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

static bool is_large(const struct blob *blob)
{
    return blob->size >= BLOB_LARGE;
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
    blob->identity = 0;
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

/*
 * A stored hash is 0 for a missing block, and lacks bit 0 for a doubted one. In a large blob it is
 * mixed with the key, so that a power cut cannot leave one version's blocks under another's key.
 */
static void mix(const struct blob *blob, uint64_t *hashes, size_t count)
{
    for (size_t i = 0; i < count && is_large(blob); i++)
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

static int write_hashes(const struct blob *blob, int fd, size_t first, const uint64_t *hashes,
                        size_t count)
{
    uint64_t *mixed = mem_copy(hashes, count * sizeof *hashes);
    mix(blob, mixed, count);
    const int result =
        file_write_at(fd, mixed, count * sizeof *mixed, place_of_hash(blob, first), NULL);
    free(mixed);
    return result;
}

/* To free, with room for `room` at least. One that cannot be read is 0. */
static uint64_t *read_all_hashes(struct blob *blob, size_t room)
{
    const size_t count = blocks_count(blob->size);
    uint64_t *hashes = mem_alloc(LARGER(count, room) + 1, sizeof *hashes);
    if (blob_fd(blob) < 0 || read_hashes(blob, 0, hashes, count) < 0)
        memset(hashes, 0, count * sizeof *hashes);
    return hashes;
}

/*
 * Whoever has a large one open holds a shared lock, which keeps others from passing it on. While it
 * was closed, another mount may have made a new file under its key.
 */
static bool hold(struct blob *blob, int fd)
{
    struct statx status;
    if (!is_large(blob))
        return true;
    if (flock(fd, LOCK_SH | LOCK_NB) < 0 ||
        statx(fd, "", AT_EMPTY_PATH, STATX_INO | STATX_BTIME, &status) < 0)
        return false;
    const uint64_t identity = status.stx_ino ^ (uint64_t)status.stx_btime.tv_nsec << 32;
    if (blob->identity && blob->identity != identity)
        set_all(blob, BLOCK_UNCHECKED);
    blob->identity = identity;
    return true;
}

/* The journal and the cache may lie on different file systems. */
static int copy_in(struct blob *blob, const uint64_t *hashes)
{
    int to = blob->size <= COPY_LIMIT ? cache_create(blob->folder, blob->key) : -EFBIG;
    if (to < 0)
        return to;
    int result = blocks_copy(blob->fd, to, blob->size);
    if (result == 0)
        result = write_hashes(blob, to, 0, hashes, blocks_count(blob->size));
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
    if (write_hashes(blob, fd, 0, hashes, blocks_count(size)) == 0 && hold(blob, fd) &&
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
    if (cache_size(blob->folder, key) != (int64_t)file_size(blob->size))
        return;
    file_close(&blob->fd);
    blob->key = key;
    blob->identity = 0;
    set_all(blob, BLOCK_UNCHECKED);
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
    uint64_t *hashes = is_large(blob) ? read_all_hashes(blob, 0) : NULL;
    if (cache_rename(blob->folder, old_key, key) == 0) {
        blob->key = key;
        if (hashes)
            write_hashes(blob, blob->fd, 0, hashes, blocks_count(blob->size));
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
    if (fd >= 0 && !hold(blob, fd)) {
        close(fd);
        fd = -ENOENT;
    }
    if (fd == -ENOENT) {
        blob->place = PLACE_NONE;
        blob->identity = 0;
        set_all(blob, BLOCK_MISSING);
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
        return is_large(blob) ? BLOCK_DOUBTED : BLOCK_MISSING;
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
    hold(blob, fd);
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
        result = write_hashes(blob, blob->fd, first, hashes, count);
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
    if (is_full(result) && may_borrow && cache_make_space(blob->folder))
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
    if (is_read && write_hashes(blob, blob->fd, first, stored, count) < 0)
        blob_clear(blob);
    free(stored);
}

/* ---- Becoming another version */

static int move_to_copy(struct blob *blob)
{
    if (blob->size > COPY_LIMIT)
        return -EBUSY;
    int from = blob->fd;
    const int to = cache_create(blob->folder, blob->key);
    if (to < 0)
        return to;
    blob->fd = to;
    blob->identity = 0;
    hold(blob, to);
    const int result = blocks_copy(from, to, file_size(blob->size));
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
    result = write_hashes(blob, blob->fd, 0, hashes, count);
    if (result == 0 && ftruncate(blob->fd, (off_t)file_size(size)) < 0)
        result = -errno;
    flock(blob->fd, is_large(blob) ? LOCK_SH | LOCK_NB : LOCK_UN);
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
    uint64_t *hashes = read_all_hashes(blob, 0);
    doubt_all(hashes, count);
    set_all(blob, BLOCK_UNCHECKED);
    if (blob->place != PLACE_IN_CACHE || write_hashes(blob, blob->fd, 0, hashes, count) < 0)
        blob_clear(blob);
    free(hashes);
}

int blob_pass_on(struct blob *blob, uint64_t key, uint64_t size)
{
    const size_t count = blocks_count(size);
    int result = own_file(blob, true);
    uint64_t *hashes = read_all_hashes(blob, count);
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
        result = write_blocks(blob, block, bytes, 1);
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
    uint64_t *hashes = read_all_hashes(blob, count);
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
