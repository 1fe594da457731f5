/* A growing byte buffer that is also a queue. A zeroed one is empty and ready. */
#pragma once

#include "core/base/mem.h"

#include <stdint.h>

struct buf {
    uint8_t *data; /* NULL until something is added */
    size_t length;
    size_t capacity; /* counted from `data` */
    size_t consumed; /* bytes of the allocation before `data` */
};

/* Releases the memory and leaves the buffer empty and usable. */
void buf_free(struct buf *buf);
void buf_append(struct buf *buf, const void *bytes, size_t length);
void buf_append_byte(struct buf *buf, uint8_t byte);
void buf_append_text(struct buf *buf, const char *text);
void buf_printf(struct buf *buf, const char *format, ...) PRINTF_LIKE(2, 3);
/* Room for `length` more bytes; buf_commit says how many were filled. */
NEVER_NULL uint8_t *buf_reserve(struct buf *buf, size_t length);
void buf_commit(struct buf *buf, size_t length);
/* Drops bytes from the front, in constant time. */
void buf_consume(struct buf *buf, size_t length);
/* Keeps only the first `length` bytes, and the memory. */
void buf_truncate(struct buf *buf, size_t length);
/* The content with a NUL after it, valid until the next change. */
NEVER_NULL char *buf_text(struct buf *buf);
/* Hands over the content, with a NUL after it, and leaves the buffer empty. */
NEVER_NULL char *buf_take(struct buf *buf);
