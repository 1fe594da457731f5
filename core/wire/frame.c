#include "core/wire/frame.h"

#include <assert.h>
#include <string.h>
#include <xxhash.h>

#include "core/wire/limits.h"

static uint32_t checksum(uint8_t type, const uint8_t *payload, size_t size)
{
    return (uint32_t)XXH3_64bits_withSeed(payload, size, (uint64_t)size << 8 | type);
}

static void store(uint8_t *to, uint32_t value, size_t width)
{
    for (size_t i = 0; i < width; i++)
        to[i] = (uint8_t)(value >> 8 * i);
}

static uint32_t load(const uint8_t *from, size_t width)
{
    uint32_t value = 0;
    for (size_t i = 0; i < width; i++)
        value |= (uint32_t)from[i] << 8 * i;
    return value;
}

size_t frame_begin(struct buf *out, enum frame_type type)
{
    const uint8_t header[FRAME_HEADER_SIZE] = {(uint8_t)type};
    size_t start = out->length;
    buf_append(out, header, sizeof header);
    return start;
}

void frame_end(struct buf *out, size_t start)
{
    uint8_t *header = out->data + start;
    size_t size = out->length - start - FRAME_HEADER_SIZE;
    assert(size <= WIRE_FRAME_MAX);
    store(header + 1, (uint32_t)size, 2);
    store(header + 3, checksum(header[0], header + FRAME_HEADER_SIZE, size), 4);
}

int frame_parse(const uint8_t *data, size_t size, struct frame *frame, struct error *error)
{
    if (size < FRAME_HEADER_SIZE)
        return 0;
    *frame = (struct frame){data[0], data + FRAME_HEADER_SIZE, load(data + 1, 2)};
    if (frame->size > WIRE_FRAME_MAX)
        return error_set(error, -EPROTO, "a frame of %zu bytes is over the limit of %d",
                         frame->size, WIRE_FRAME_MAX);
    if (size - FRAME_HEADER_SIZE < frame->size)
        return 0;
    if (load(data + 3, 4) != checksum(frame->type, frame->payload, frame->size))
        return error_set(error, -EPROTO, "a frame has a wrong checksum");
    return (int)(FRAME_HEADER_SIZE + frame->size);
}

void frame_unpack_text(struct unpack *in, char *text, size_t size)
{
    char *copy = unpack_text(in, size - 1);
    memcpy(text, copy, strlen(copy) + 1);
    free(copy);
}
