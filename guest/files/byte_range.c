#include "guest/files/byte_range.h"

#include "core/base/file.h"
#include "guest/files/look.h"

#include <string.h>
#include <unistd.h>

enum { CHUNK = 128 * 1024, BLOCK = 4096 };

/* The first offset from `at` on that is not in a hole; UINT64_MAX if there is none. */
static uint64_t next_data(int fd, uint64_t at)
{
    const off_t found = lseek(fd, (off_t)at, SEEK_DATA);
    return found >= 0 ? (uint64_t)found : errno == ENXIO ? UINT64_MAX : at;
}

static uint64_t next_data_in_either(int one, int other, uint64_t at)
{
    const uint64_t first = next_data(one, at);
    const uint64_t second = next_data(other, at);
    return SMALLER(first, second);
}

/* What lies past the end reads as zeros. */
static int read_chunk(int fd, uint8_t *bytes, size_t length, uint64_t at)
{
    for (size_t have = 0; have < length;) {
        const ssize_t got = pread(fd, bytes + have, length - have, (off_t)(at + have));
        if (got <= 0) {
            memset(bytes + have, 0, length - have);
            return got < 0 ? -errno : 0;
        }
        have += (size_t)got;
    }
    return 0;
}

int byte_range_copy(struct byte_range from, int to, uint64_t at, uint64_t *copied)
{
    const uint64_t whole = look_at_open(from.fd).size;
    uint64_t end = SMALLER(from.offset + from.size, LARGER(whole, from.offset));
    uint8_t *bytes = mem_resize(NULL, CHUNK, 1);
    int result = 0;
    for (uint64_t next = next_data(from.fd, from.offset); result == 0 && next < end;) {
        const ssize_t got =
            pread(from.fd, bytes, SMALLER(end - next, (uint64_t)CHUNK), (off_t)next);
        if (got <= 0) {
            result = got < 0 ? -errno : 0;
            end = next;
            break;
        }
        result = file_write_at(to, bytes, (size_t)got, (int64_t)(at + next - from.offset), NULL);
        next = next_data(from.fd, next + (uint64_t)got);
    }
    free(bytes);
    *copied = end - from.offset;
    return result == 0 && ftruncate(to, (off_t)(at + *copied)) < 0 ? -errno : result;
}

bool byte_range_files_equal(int one, int other)
{
    const uint64_t size = look_at_open(one).size;
    if (one < 0 || other < 0 || look_at_open(other).size != size)
        return false;
    uint8_t *left = mem_resize(NULL, 2, CHUNK);
    uint8_t *right = left + CHUNK;
    bool is_equal = true;
    for (uint64_t at = 0; is_equal && at < size; at = next_data_in_either(one, other, at + CHUNK)) {
        const size_t length = SMALLER(size - at, (uint64_t)CHUNK);
        is_equal = read_chunk(one, left, length, at) == 0 &&
                   read_chunk(other, right, length, at) == 0 && memcmp(left, right, length) == 0;
    }
    free(left);
    return is_equal;
}

/* Neighbouring blocks go in one write. */
static int write_differences(int target, const uint8_t *old, const uint8_t *new, size_t length,
                             uint64_t at)
{
    int result = 0;
    for (size_t start = 0, end = 0; result == 0 && start < length; start = end += BLOCK) {
        while (end < length &&
               memcmp(old + end, new + end, SMALLER(length - end, (size_t)BLOCK)) != 0)
            end += BLOCK;
        if (end > start)
            result = file_write_at(target, new + start, SMALLER(end, length) - start,
                                   (int64_t)(at + start), NULL);
    }
    return result;
}

int byte_range_patch(int target, int old, int new)
{
    const uint64_t size = look_at_open(new).size;
    uint8_t *before = mem_resize(NULL, 2, CHUNK);
    uint8_t *after = before + CHUNK;
    int result = 0;
    for (uint64_t at = 0; result == 0 && at < size;
         at = next_data_in_either(old, new, at + CHUNK)) {
        const size_t length = SMALLER(size - at, (uint64_t)CHUNK);
        result = read_chunk(old, before, length, at);
        if (result == 0)
            result = read_chunk(new, after, length, at);
        if (result == 0)
            result = write_differences(target, before, after, length, at);
    }
    free(before);
    /* What another writer has added meanwhile is not cut off without need. */
    const bool must_resize = size < look_at_open(old).size || look_at_open(target).size < size;
    return result == 0 && must_resize && ftruncate(target, (off_t)size) < 0 ? -errno : result;
}

bool byte_range_is_half_patched(int target, int old, int new)
{
    const uint64_t size = look_at_open(target).size;
    const uint64_t old_size = look_at_open(old).size;
    const uint64_t new_size = look_at_open(new).size;
    uint8_t *now = mem_resize(NULL, 3, CHUNK);
    uint8_t *before = now + CHUNK;
    uint8_t *after = before + CHUNK;
    bool is_half_patched =
        size >= SMALLER(old_size, new_size) && size <= LARGER(old_size, new_size);
    for (uint64_t at = 0; is_half_patched && at < size;
         at = next_data_in_either(target, old, at + CHUNK)) {
        const size_t length = SMALLER(size - at, (uint64_t)CHUNK);
        is_half_patched = read_chunk(target, now, length, at) == 0 &&
                          read_chunk(old, before, length, at) == 0 &&
                          read_chunk(new, after, length, at) == 0;
        for (size_t i = 0; is_half_patched && i < length; i++)
            is_half_patched = now[i] == before[i] || now[i] == after[i];
    }
    free(now);
    return is_half_patched;
}
