/* A WebSocket's messages to and from bytes. It does no I/O. */
#pragma once

#include "core/base/buf.h"

#include <stdbool.h>

/* The values are those of the protocol. */
enum framing_kind {
    FRAMING_TEXT = 1,
    FRAMING_BINARY = 2,
    FRAMING_CLOSE = 8,
    FRAMING_PING = 9,
    FRAMING_PONG = 10,
};

struct framing;

NEVER_NULL struct framing *framing_new(bool is_client);
void framing_free(struct framing *framing);

void framing_write(struct framing *framing, enum framing_kind kind, const struct buf *message,
                   struct buf *out);
/*
 * Consumes `input` up to the end of a message, replaces `message` with it and returns its kind.
 * EAGAIN if more is needed, EMSGSIZE beyond `limit` bytes, EPROTO for what the protocol forbids.
 * Whether text is UTF-8 is left to its reader.
 */
int framing_read(struct framing *framing, struct buf *input, size_t limit, struct buf *message);
