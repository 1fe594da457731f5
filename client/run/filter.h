/*
 * Makes a command's output fit for the user's terminal: text, colour, cursor movement and erasing
 * pass, and nothing that sets a clipboard, a title or a mode, or that the terminal would answer.
 */
#pragma once

#include "core/base/buf.h"

#include <stdbool.h>

enum { FILTER_SEQUENCE_LIMIT = 128 };

/* A zeroed one is ready. */
struct filter {
    enum { FILTER_TEXT, FILTER_CHARACTER, FILTER_ESCAPE, FILTER_CSI, FILTER_STRING } state;
    size_t length; /* of the unfinished character or sequence; `held` has its start */
    char held[FILTER_SEQUENCE_LIMIT];
    bool has_styled; /* it has passed a colour, or hidden the cursor */
};

/* Appends only whole characters and sequences, so two streams cannot combine into a third. */
void filter_feed(struct filter *filter, const uint8_t *bytes, size_t length, struct buf *out);
/* Appends what takes back the colours and shows the cursor, if need be. */
void filter_finish(struct filter *filter, struct buf *out);
