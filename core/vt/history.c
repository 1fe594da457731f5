#include "core/vt/history.h"

#include "core/vt/row_codec.h"

enum { BLOCK_LINES = 128 };

/* A full block is one allocation of exactly its size, so a line costs its bytes and an offset. */
struct block {
    uint32_t offsets[BLOCK_LINES + 1];
    char bytes[];
};

struct vt_history {
    uint64_t base; /* the number of the first line in the first block */
    uint64_t first;
    uint64_t end;

    struct block **blocks;
    size_t block_count;
    size_t block_capacity;
    size_t block_bytes;

    /* The block that is being filled. */
    struct buf open;
    uint32_t open_offsets[BLOCK_LINES + 1];
};

static size_t block_size(const struct block *block)
{
    return sizeof(*block) + block->offsets[BLOCK_LINES];
}

static size_t open_lines(const struct vt_history *history)
{
    return (history->end - history->base) % BLOCK_LINES;
}

struct vt_history *vt_history_new(uint64_t first)
{
    struct vt_history *history = mem_alloc(1, sizeof(*history));
    history->base = history->first = history->end = first;
    return history;
}

void vt_history_free(struct vt_history *history)
{
    if (!history)
        return;
    for (size_t i = 0; i < history->block_count; i++)
        free(history->blocks[i]);
    free((void *)history->blocks);
    buf_free(&history->open);
    free(history);
}

uint64_t vt_history_first(const struct vt_history *history)
{
    return history->first;
}

uint64_t vt_history_end(const struct vt_history *history)
{
    return history->end;
}

static void seal(struct vt_history *history)
{
    if (history->block_count == history->block_capacity) {
        history->block_capacity = history->block_capacity * 2 + 8;
        history->blocks =
            mem_resize((void *)history->blocks, history->block_capacity, sizeof(struct block *));
    }
    struct block *block = mem_resize(NULL, 1, sizeof(*block) + history->open.length);
    memcpy(block->offsets, history->open_offsets, sizeof(block->offsets));
    if (history->open.length > 0)
        memcpy(block->bytes, history->open.data, history->open.length);
    history->blocks[history->block_count++] = block;
    history->block_bytes += block_size(block);
    buf_truncate(&history->open, 0);
    while (history->block_bytes > VT_HISTORY_BYTES_MAX)
        vt_history_drop_before(history, history->base + BLOCK_LINES);
}

static void finish_line(struct vt_history *history)
{
    size_t lines = open_lines(history) + 1;
    history->open_offsets[lines] = (uint32_t)history->open.length;
    history->end++;
    if (lines == BLOCK_LINES)
        seal(history);
}

void vt_history_append(struct vt_history *history, const struct vt_row *row)
{
    vt_row_encode(row, &history->open);
    finish_line(history);
}

void vt_history_append_encoded(struct vt_history *history, const void *data, size_t size)
{
    buf_append(&history->open, data, size);
    finish_line(history);
}

const char *vt_history_line(const struct vt_history *history, uint64_t number, size_t *size)
{
    size_t index = (number - history->base) / BLOCK_LINES;
    size_t line = (number - history->base) % BLOCK_LINES;
    bool sealed = index < history->block_count;
    const uint32_t *offsets = sealed ? history->blocks[index]->offsets : history->open_offsets;
    *size = offsets[line + 1] - offsets[line];
    if (*size == 0)
        return "";
    return (sealed ? history->blocks[index]->bytes : (const char *)history->open.data) +
           offsets[line];
}

void vt_history_drop_before(struct vt_history *history, uint64_t number)
{
    history->first = number;
    size_t count = (number - history->base) / BLOCK_LINES;
    if (count == 0)
        return;
    for (size_t i = 0; i < count; i++) {
        history->block_bytes -= block_size(history->blocks[i]);
        free(history->blocks[i]);
    }
    history->block_count -= count;
    history->base += count * BLOCK_LINES;
    memmove((void *)history->blocks, (void *)(history->blocks + count),
            history->block_count * sizeof(struct block *));
}

static void reopen_last_block(struct vt_history *history)
{
    struct block *block = history->blocks[--history->block_count];
    history->block_bytes -= block_size(block);
    memcpy(history->open_offsets, block->offsets, sizeof(block->offsets));
    buf_truncate(&history->open, 0);
    buf_append(&history->open, block->bytes, block->offsets[BLOCK_LINES]);
    free(block);
}

void vt_history_drop_from(struct vt_history *history, uint64_t number)
{
    while (history->block_count > (number - history->base) / BLOCK_LINES)
        reopen_last_block(history);
    history->end = number;
    buf_truncate(&history->open, history->open_offsets[open_lines(history)]);
}
