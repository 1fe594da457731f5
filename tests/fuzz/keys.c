/* The decoder of what the user's terminal sends. The first byte chooses how the rest is split. */
#include "tests/fuzz/fuzz.h"

#include "core/vt/colors.h"
#include "mux/input/decoder.h"

#include <assert.h>

static void drain(struct decoder *decoder, bool overdue, struct buf *sent)
{
    const struct vt_modes modes = {.flags = VT_MODE_MOUSE_MOTION, .kitty = sent->length % 32};
    struct decoded decoded;
    while (decoder_next(decoder, overdue, &decoded)) {
        if (decoded.kind == DECODED_COLOR)
            assert(decoded.color_index >= DECODED_BACKGROUND &&
                   decoded.color_index < VT_BASIC_COLORS && vt_color_is_rgb(decoded.color));
        if (decoded.kind != DECODED_INPUT)
            continue;
        assert(decoded.input.mouse.column >= 0 && decoded.input.mouse.row >= 0);
        assert(decoded.input.kind != VT_INPUT_KEY || decoded.input.key.code <= VT_KEY_F12);
        vt_input_encode(&decoded.input, &modes, sent);
    }
}

int LLVMFuzzerTestOneInput(const uint8_t *data, size_t size)
{
    struct decoder decoder = {0};
    struct buf sent = {0};
    struct vt_input burst;
    const size_t piece = size > 0 ? data[0] + 1U : 1;
    for (size_t at = 1; at < size; at += piece) {
        buf_append(&decoder.unread, data + at, SMALLER(piece, size - at));
        if (decoder_take_burst(&decoder, &burst))
            assert(!memchr(burst.text, '\033', burst.size));
        drain(&decoder, piece % 7 == 0, &sent);
    }
    drain(&decoder, true, &sent);
    assert(decoder_timeout(&decoder, 1) < 0);
    buf_free(&sent);
    decoder_free(&decoder);
    return 0;
}
