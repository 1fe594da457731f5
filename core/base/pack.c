#include "core/base/pack.h"

#include <string.h>

enum { LONGEST_NUMBER = 10 };

void pack_number(struct buf *out, uint64_t number)
{
    uint8_t *to = buf_reserve(out, LONGEST_NUMBER);
    size_t length = 0;
    for (; number >= 0x80; number >>= 7)
        to[length++] = (uint8_t)(number | 0x80);
    to[length++] = (uint8_t)number;
    buf_commit(out, length);
}

void pack_signed(struct buf *out, int64_t number)
{
    const uint64_t doubled = (uint64_t)number << 1;
    pack_number(out, number < 0 ? ~doubled : doubled);
}

void pack_bytes(struct buf *out, const void *bytes, size_t length)
{
    pack_number(out, length);
    buf_append(out, bytes, length);
}

void pack_text(struct buf *out, const char *text)
{
    pack_bytes(out, text, strlen(text));
}

void pack_strings(struct buf *out, const struct strings *strings)
{
    pack_number(out, strings->count);
    for (size_t i = 0; i < strings->count; i++)
        pack_text(out, strings->items[i]);
}

struct unpack unpack_start(const void *bytes, size_t length)
{
    return (struct unpack){.at = bytes, .left = length};
}

static uint64_t fail(struct unpack *in)
{
    in->failed = true;
    in->left = 0;
    return 0;
}

uint64_t unpack_number(struct unpack *in)
{
    uint64_t number = 0;
    for (uint32_t shift = 0; in->left > 0 && !in->failed; shift += 7) {
        const uint8_t byte = *in->at++;
        in->left--;
        if (shift == 63 && byte > 1)
            break;
        number |= (uint64_t)(byte & 0x7f) << shift;
        if (byte < 0x80)
            return number;
    }
    return fail(in);
}

uint64_t unpack_at_most(struct unpack *in, uint64_t most)
{
    const uint64_t number = unpack_number(in);
    return number <= most ? number : fail(in);
}

int64_t unpack_signed(struct unpack *in)
{
    const uint64_t number = unpack_number(in);
    return (int64_t)(number & 1 ? ~(number >> 1) : number >> 1);
}

const uint8_t *unpack_bytes(struct unpack *in, size_t *length)
{
    const uint64_t claimed = unpack_number(in);
    *length = claimed <= in->left ? claimed : fail(in);
    if (*length == 0)
        return (const uint8_t *)"";
    const uint8_t *bytes = in->at;
    in->at += *length;
    in->left -= *length;
    return bytes;
}

char *unpack_text(struct unpack *in, size_t most)
{
    size_t length = 0;
    const uint8_t *bytes = unpack_bytes(in, &length);
    if (length > most || memchr(bytes, '\0', length))
        length = fail(in);
    return mem_copy(bytes, length);
}

bool unpack_done(const struct unpack *in)
{
    return !in->failed && in->left == 0;
}
