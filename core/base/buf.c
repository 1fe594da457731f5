#include "core/base/buf.h"

#include <assert.h>
#include <string.h>

void buf_free(struct buf *buf)
{
    if (buf->data)
        free(buf->data - buf->consumed);
    *buf = (struct buf){0};
}

static void move_to_front(struct buf *buf)
{
    if (!buf->data || buf->consumed == 0)
        return;
    buf->data = memmove(buf->data - buf->consumed, buf->data, buf->length);
    buf->capacity += buf->consumed;
    buf->consumed = 0;
}

uint8_t *buf_reserve(struct buf *buf, size_t length)
{
    if (buf->data && buf->capacity - buf->length >= length)
        return buf->data + buf->length;
    if (length > SIZE_MAX / 4)
        mem_exhausted();
    /* A move that wins little room is followed by growth, or a full queue would move each time. */
    const size_t slack = buf->consumed > 0 ? buf->length / 2 : 0;
    move_to_front(buf);
    buf->data = mem_grow(buf->data, &buf->capacity, buf->length + length + slack, 1);
    return buf->data + buf->length;
}

void buf_commit(struct buf *buf, size_t length)
{
    assert(length <= buf->capacity - buf->length);
    buf->length += length;
}

void buf_append(struct buf *buf, const void *bytes, size_t length)
{
    if (length == 0)
        return;
    memcpy(buf_reserve(buf, length), bytes, length);
    buf->length += length;
}

void buf_append_byte(struct buf *buf, uint8_t byte)
{
    *buf_reserve(buf, 1) = byte;
    buf->length++;
}

void buf_append_text(struct buf *buf, const char *text)
{
    buf_append(buf, text, strlen(text));
}

void buf_printf(struct buf *buf, const char *format, ...)
{
    va_list arguments;
    va_start(arguments, format);
    char *text = mem_vformat(format, arguments);
    va_end(arguments);
    buf_append_text(buf, text);
    free(text);
}

void buf_consume(struct buf *buf, size_t length)
{
    assert(length <= buf->length);
    if (length == 0)
        return;
    buf->data += length;
    buf->length -= length;
    buf->capacity -= length;
    buf->consumed += length;
    if (buf->length == 0)
        move_to_front(buf);
}

void buf_truncate(struct buf *buf, size_t length)
{
    assert(length <= buf->length);
    buf->length = length;
}

char *buf_text(struct buf *buf)
{
    *buf_reserve(buf, 1) = '\0';
    return (char *)buf->data;
}

char *buf_take(struct buf *buf)
{
    move_to_front(buf);
    char *text = buf_text(buf);
    *buf = (struct buf){0};
    return text;
}
