/* Turns the bytes from the user's terminal into keys, pastes and reports. It does no I/O. */
#pragma once

#include "core/vt/input.h"

enum {
    DECODER_SEQUENCE_MS = 500, /* in the middle of a sequence */
    DECODER_PASTE_MS = 10000,  /* in the middle of a paste */
    DECODER_SEQUENCE_MAX = 512,
};

enum { DECODED_FOREGROUND = -1, DECODED_BACKGROUND = -2 };

enum decoded_kind {
    DECODED_NOTHING, /* a sequence without meaning here */
    DECODED_INPUT,
    DECODED_LONG_PASTE, /* over VT_PASTE_MAX, and dropped whole */
    DECODED_COLOR,
    DECODED_NAME,         /* the terminal's own, in input.text */
    DECODED_SYNCHRONIZED, /* the terminal has synchronized output */
};

/* Its text is valid until the next call. */
struct decoded {
    enum decoded_kind kind;
    struct vt_input input;
    int color_index; /* in the palette, or DECODED_FOREGROUND or DECODED_BACKGROUND */
    uint32_t color;
};

/* A zeroed one is ready. Append what is read to `unread`. */
struct decoder {
    struct buf unread;
    struct buf text;
    bool pasting;
    bool overflowed;
    bool after_escape; /* the last thing read was an Escape that nothing followed in time */
};

void decoder_free(struct decoder *decoder);
/* False if more bytes are needed. `overdue` says that none came within decoder_timeout. */
bool decoder_next(struct decoder *decoder, bool overdue, struct decoded *decoded);
/* How many milliseconds to wait for the rest of what has begun; -1 if nothing has. `escape_ms` is
 * for what may be a key as well as a beginning. */
int decoder_timeout(const struct decoder *decoder, int escape_ms);
/* Takes a long run of plain text in one piece: a paste from a terminal that does not mark them. */
bool decoder_take_burst(struct decoder *decoder, struct vt_input *input);
