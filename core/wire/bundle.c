#include "core/wire/bundle.h"

#include <assert.h>
#include <zstd.h>

enum form { FORM_PLAIN, FORM_ZSTD };
enum { WORTH_COMPRESSING = 512, LEVEL = 3 };

void bundle_seal(const struct buf *records, struct buf *message)
{
    const size_t length = records->length;
    assert(length <= BUNDLE_SIZE_MAX);
    buf_truncate(message, 0);
    buf_append_byte(message, FORM_ZSTD);
    if (length >= WORTH_COMPRESSING) {
        const size_t size =
            ZSTD_compress(buf_reserve(message, length), length, records->data, length, LEVEL);
        if (!ZSTD_isError(size)) {
            buf_commit(message, size);
            return;
        }
    }
    message->data[0] = FORM_PLAIN;
    buf_append(message, records->data, length);
}

/* Room is made for the size that the frame declares, and zstd writes no more than that. */
static bool decompress(const uint8_t *bytes, size_t length, struct buf *records)
{
    const unsigned long long size = ZSTD_getFrameContentSize(bytes, length);
    if (size > BUNDLE_SIZE_MAX ||
        ZSTD_decompress(buf_reserve(records, size + 1), size, bytes, length) != size)
        return false;
    buf_commit(records, size);
    return true;
}

int bundle_open(const struct buf *message, struct buf *records, struct error *error)
{
    buf_truncate(records, 0);
    if (message->length > 1 && message->data[0] == FORM_PLAIN &&
        message->length - 1 <= BUNDLE_SIZE_MAX)
        buf_append(records, message->data + 1, message->length - 1);
    else if (message->length > 1 && message->data[0] == FORM_ZSTD)
        decompress(message->data + 1, message->length - 1, records);
    if (records->length > 0)
        return 0;
    return error_set(error, EPROTO, "a bundle is damaged or unpacks to over %d MiB",
                     BUNDLE_SIZE_MAX >> 20);
}
