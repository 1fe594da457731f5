/* The encoding of messages: numbers as LEB128 varints, byte strings after their length. */
#pragma once

#include "core/base/buf.h"
#include "core/base/strings.h"

#include <stdbool.h>

void pack_number(struct buf *out, uint64_t number);
void pack_signed(struct buf *out, int64_t number);
void pack_bytes(struct buf *out, const void *bytes, size_t length);
void pack_text(struct buf *out, const char *text);
/* Their count, then each as a text. */
void pack_strings(struct buf *out, const struct strings *strings);

/*
 * A reader of untrusted bytes. After the first fault `failed` is set and every read gives 0 or
 * nothing, so a message can be read whole and checked once.
 */
struct unpack {
    const uint8_t *at;
    size_t left;
    bool failed;
};

struct unpack unpack_start(const void *bytes, size_t length);
uint64_t unpack_number(struct unpack *in);
/* Fails above `most`. */
uint64_t unpack_at_most(struct unpack *in, uint64_t most);
int64_t unpack_signed(struct unpack *in);
/* Points into the message. */
NEVER_NULL const uint8_t *unpack_bytes(struct unpack *in, size_t *length);
/* A copy to free. Fails on a NUL inside, or above `most` bytes. */
NEVER_NULL char *unpack_text(struct unpack *in, size_t most);
/* All was read, without a fault. */
bool unpack_done(const struct unpack *in);
