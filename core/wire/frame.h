/*
 * The link's framing: a type (1 byte), a payload size (2), a checksum of all three (4), a payload.
 */
#pragma once

#include <stddef.h>
#include <stdint.h>

#include "core/base/buf.h"
#include "core/base/error.h"
#include "core/base/pack.h"

enum { FRAME_HEADER_SIZE = 7 };

enum frame_type {
    /* Greeting, once for each pipe. */
    FRAME_HELLO = 1,
    FRAME_OPENING,
    FRAME_WELCOME,
    /* About the present pipe; never sent again. */
    FRAME_ACK,
    FRAME_PING,
    FRAME_PONG,
    /* The session's numbered stream, kept until acknowledged. */
    FRAME_OPEN,
    FRAME_PIECE,
    FRAME_LAST_PIECE,
    FRAME_CREDIT,
    FRAME_FINISH,
    FRAME_CLOSE,
    FRAME_GOODBYE,
};

struct frame {
    uint8_t type;
    const uint8_t *payload;
    size_t size;
};

/* Append the payload to `out` between these two. */
size_t frame_begin(struct buf *out, enum frame_type type);
void frame_end(struct buf *out, size_t start);

/* Returns the length of the frame at `data`, 0 if it is not all there yet, or -EPROTO. */
int frame_parse(const uint8_t *data, size_t size, struct frame *frame, struct error *error);

/* Reads a text into `size` bytes of room; a longer one fails `in`. */
void frame_unpack_text(struct unpack *in, char *text, size_t size);
