#include "fs/content/delta.h"

#include "core/base/file.h"

#include <fcntl.h>
#include <string.h>
#include <sys/mman.h>
#include <sys/stat.h>

enum {
    SMALLEST_BLOCK = 1024,
    MOST_BLOCKS = 1 << 16,
    TABLE_BITS = 18,
    RELEASE_EVERY = 8 << 20,
};

#define MULTIPLIER UINT64_C(0x9E3779B97F4A7C15)

struct slot {
    uint32_t check; /* more of the hash */
    uint32_t block; /* from 1 */
};

struct search {
    const uint8_t *source;
    size_t source_size;
    const uint8_t *body;
    size_t body_size;
    size_t block_size;
    struct slot *table; /* the source's blocks by their rolling hash; made when first needed */
    struct file_piece *pieces;
    size_t count;
    size_t done; /* bytes of the body that the pieces cover */
    size_t literal;
};

/* Keeps a large file from becoming resident as it is passed over. */
static void release_pages(const struct search *search, size_t position)
{
    if (position % RELEASE_EVERY == 0 && position > 0) {
        madvise((void *)search->source, search->source_size, MADV_DONTNEED);
        madvise((void *)search->body, search->body_size, MADV_DONTNEED);
    }
}

static uint64_t hash_block(const uint8_t *bytes, size_t size)
{
    uint64_t hash = 0;
    for (size_t i = 0; i < size; i++)
        hash = (hash + bytes[i]) * MULTIPLIER;
    return hash;
}

static void index_source(struct search *search)
{
    search->table = mem_alloc((size_t)1 << TABLE_BITS, sizeof *search->table);
    for (size_t block = 0; block < search->source_size / search->block_size; block++) {
        const size_t offset = block * search->block_size;
        const uint64_t hash = hash_block(search->source + offset, search->block_size);
        struct slot *slot = &search->table[hash >> (64 - TABLE_BITS)];
        if (!slot->block)
            *slot = (struct slot){(uint32_t)(hash >> 14), (uint32_t)block + 1};
        release_pages(search, offset);
    }
}

static void add_piece(struct search *search, bool from_source, size_t offset, size_t size)
{
    if (size == 0)
        return;
    search->pieces[search->count++] =
        (struct file_piece){.from_source = from_source, .offset = offset, .size = size};
    search->done += size;
    search->literal += from_source ? 0 : size;
}

/* Takes all that is equal around these two positions. */
static void take_match(struct search *search, size_t from, size_t at)
{
    while (from > 0 && at > search->done && search->source[from - 1] == search->body[at - 1])
        from--, at--;
    const size_t most = SMALLER(search->source_size - from, search->body_size - at);
    size_t size = 0;
    while (size + SMALLEST_BLOCK <= most &&
           memcmp(search->source + from + size, search->body + at + size, SMALLEST_BLOCK) == 0)
        release_pages(search, size += SMALLEST_BLOCK);
    while (size < most && search->source[from + size] == search->body[at + size])
        size++;
    add_piece(search, false, search->done, at - search->done);
    add_piece(search, true, from, size);
}

static bool take_next_match(struct search *search)
{
    const size_t block = search->block_size;
    if (search->body_size - search->done < block)
        return false;
    if (!search->table)
        index_source(search);
    uint64_t leaving = 1;
    for (size_t i = 0; i < block; i++)
        leaving *= MULTIPLIER;
    uint64_t hash = hash_block(search->body + search->done, block);
    for (size_t at = search->done;; at++) {
        const struct slot *slot = &search->table[hash >> (64 - TABLE_BITS)];
        const size_t from = (size_t)(slot->block - 1) * block;
        if (slot->block && slot->check == (uint32_t)(hash >> 14) &&
            memcmp(search->source + from, search->body + at, block) == 0) {
            take_match(search, from, at);
            return true;
        }
        if (at + block == search->body_size ||
            search->literal + at - search->done > search->body_size / 2)
            return false;
        hash = (hash - search->body[at] * leaving + search->body[at + block]) * MULTIPLIER;
        release_pages(search, at);
    }
}

static struct file_piece *run_search(struct search *search, size_t *count)
{
    search->block_size = SMALLEST_BLOCK;
    while (search->source_size / search->block_size > MOST_BLOCKS)
        search->block_size *= 2;
    search->pieces = mem_alloc(DELTA_PIECE_LIMIT, sizeof *search->pieces);
    take_match(search, 0, 0);
    const bool appended = search->done == search->source_size;
    while (!appended && search->count + 3 <= DELTA_PIECE_LIMIT && take_next_match(search))
        continue;
    add_piece(search, false, search->done, search->body_size - search->done);
    free(search->table);
    if (search->literal > search->body_size / 2 && !appended) {
        free(search->pieces);
        return NULL;
    }
    *count = search->count;
    return search->pieces;
}

static const uint8_t *map_file(int fd, uint64_t most, size_t *size)
{
    struct stat status;
    if (fstat(fd, &status) < 0)
        return NULL;
    *size = SMALLER((uint64_t)status.st_size, most);
    const void *bytes = mmap(NULL, *size, PROT_READ, MAP_SHARED, fd, 0);
    return bytes == MAP_FAILED ? NULL : bytes;
}

struct file_piece *delta_between(int source, uint64_t source_size, const char *body, size_t *count)
{
    int fd = open(body, O_RDONLY | O_CLOEXEC);
    struct search search = {0};
    search.source = map_file(source, source_size, &search.source_size);
    search.body = map_file(fd, UINT64_MAX, &search.body_size);
    file_close(&fd);
    struct file_piece *pieces = search.source && search.body ? run_search(&search, count) : NULL;
    if (search.source)
        munmap((void *)search.source, search.source_size);
    if (search.body)
        munmap((void *)search.body, search.body_size);
    return pieces;
}
