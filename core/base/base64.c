#include "core/base/base64.h"

void base64_encode(struct buf *out, const void *bytes, size_t length)
{
    static const uint8_t digits[] =
        "ABCDEFGHIJKLMNOPQRSTUVWXYZabcdefghijklmnopqrstuvwxyz0123456789+/";
    const uint8_t *in = bytes;
    const size_t size = (length + 2) / 3 * 4;
    uint8_t *to = buf_reserve(out, size);
    for (size_t at = 0; at < length; at += 3, to += 4) {
        const size_t left = length - at;
        const uint32_t group = (uint32_t)in[at] << 16 | (left > 1 ? (uint32_t)in[at + 1] << 8 : 0) |
                               (left > 2 ? in[at + 2] : 0);
        to[0] = digits[group >> 18];
        to[1] = digits[group >> 12 & 63];
        to[2] = left > 1 ? digits[group >> 6 & 63] : '=';
        to[3] = left > 2 ? digits[group & 63] : '=';
    }
    buf_commit(out, size);
}

/* Each digit's value plus one, so that 0 stands for any other byte. */
#define RUN2(c, v) [(c)] = (v), [(c) + 1] = (v) + 1
#define RUN8(c, v)                                                                                 \
    RUN2(c, v), RUN2((c) + 2, (v) + 2), RUN2((c) + 4, (v) + 4), RUN2((c) + 6, (v) + 6)
#define RUN10(c, v) RUN8(c, v), RUN2((c) + 8, (v) + 8)
#define RUN26(c, v) RUN8(c, v), RUN8((c) + 8, (v) + 8), RUN10((c) + 16, (v) + 16)
static const uint8_t values[256] = {
    RUN26('A', 1), RUN26('a', 27), RUN10('0', 53), ['+'] = 63, ['-'] = 63, ['/'] = 64, ['_'] = 64,
};

bool base64_decode(struct buf *out, const char *text, size_t length)
{
    uint8_t *to = buf_reserve(out, length / 4 * 3 + 3);
    size_t size = 0;
    uint32_t group = 0;
    uint32_t bits = 0;
    bool padded = false;
    for (size_t at = 0; at < length; at++) {
        const uint8_t value = values[(uint8_t)text[at]];
        if (value > 0 && !padded) {
            group = group << 6 | (value - 1U);
            bits += 6;
            if (bits >= 8) {
                bits -= 8;
                to[size++] = (uint8_t)(group >> bits);
            }
        } else if (text[at] == '=') {
            padded = true;
        } else if (text[at] != '\n' && text[at] != '\r') {
            return false;
        }
    }
    if (bits == 6)
        return false;
    buf_commit(out, size);
    return true;
}
