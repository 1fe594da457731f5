#include "fs/content/blocks.h"

#include "core/base/file.h"

#include <sys/stat.h>
#include <unistd.h>
#include <xxhash.h>

enum { COPY_PIECE = 1 << 20 };

size_t blocks_count(uint64_t size)
{
    return (size + BLOCK_SIZE - 1) / BLOCK_SIZE;
}

uint64_t blocks_hash(const void *bytes, size_t length)
{
    return XXH3_64bits(bytes, length) | 1;
}

uint64_t blocks_digest(const uint64_t *hashes, uint64_t size)
{
    return XXH3_64bits_withSeed(hashes, blocks_count(size) * sizeof *hashes, size) | 1;
}

/* Where data begins again, from `offset` on. A file that is too short has "data" at its end. */
static uint64_t next_data(int fd, uint64_t offset)
{
    struct stat status;
    const off_t found = lseek(fd, (off_t)offset, SEEK_DATA);
    if (found >= 0)
        return (uint64_t)found;
    return errno == ENXIO && fstat(fd, &status) == 0 ? LARGER((uint64_t)status.st_size, offset)
                                                     : offset;
}

int blocks_hash_file(int fd, uint64_t size, uint64_t **hashes)
{
    const size_t count = blocks_count(size);
    uint8_t *block = mem_alloc(SMALLER(size, (uint64_t)BLOCK_SIZE) + 1, 1);
    const uint64_t of_hole = count > 1 ? blocks_hash(block, BLOCK_SIZE) : 0;
    *hashes = mem_alloc(count + 1, sizeof **hashes);
    uint64_t data = 0;
    int result = 0;
    for (size_t i = 0; i < count && result == 0; i++) {
        const uint64_t offset = (uint64_t)i * BLOCK_SIZE;
        const size_t length = SMALLER(size - offset, (uint64_t)BLOCK_SIZE);
        if (count > 1 && data <= offset)
            data = next_data(fd, offset);
        if (length == BLOCK_SIZE && data >= offset + BLOCK_SIZE)
            (*hashes)[i] = of_hole;
        else if ((result = file_read_at(fd, block, length, (int64_t)offset, NULL)) == 0)
            (*hashes)[i] = blocks_hash(block, length);
    }
    free(block);
    return result;
}

static int copy_stretch(int from, int to, uint64_t offset, uint64_t size)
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

int blocks_copy(int from, int to, uint64_t size)
{
    if (size <= COPY_PIECE)
        return copy_stretch(from, to, 0, size);
    int result = 0;
    for (uint64_t at = next_data(from, 0); at < size && result == 0; at = next_data(from, at)) {
        const off_t hole = lseek(from, (off_t)at, SEEK_HOLE);
        const uint64_t end = hole > (off_t)at ? SMALLER((uint64_t)hole, size) : size;
        result = copy_stretch(from, to, at, end - at);
        at = end;
    }
    return result == 0 && ftruncate(to, (off_t)size) < 0 ? -errno : result;
}
