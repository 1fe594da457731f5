#include "client/run/filter.h"

#include "core/base/text.h"

#include <string.h>

#define REPLACEMENT "\xef\xbf\xbd"

enum { ESC = 0x1b, DEL = 0x7f };

static bool is_one_of(uint8_t byte, const char *set)
{
    return byte != 0 && strchr(set, byte);
}

static void hold(struct filter *filter, uint8_t byte)
{
    if (filter->length < FILTER_SEQUENCE_LIMIT - 1) {
        filter->held[filter->length] = (char)byte;
        filter->held[filter->length + 1] = '\0';
    }
    filter->length++;
}

static void take_text(struct filter *filter, uint8_t byte, struct buf *out)
{
    filter->length = 0;
    filter->state = byte == ESC ? FILTER_ESCAPE : byte >= 0xc2 ? FILTER_CHARACTER : FILTER_TEXT;
    if (filter->state != FILTER_TEXT)
        hold(filter, byte);
    else if (byte > DEL)
        buf_append_text(out, REPLACEMENT);
    else if ((byte >= ' ' && byte < DEL) || is_one_of(byte, "\b\t\n\r"))
        buf_append_byte(out, byte);
}

/* Many terminals take U+0080 to U+009F for the start of a sequence, so those are not printable. */
static void take_character(struct filter *filter, uint8_t byte, struct buf *out)
{
    if ((byte & 0xc0) != 0x80) {
        buf_append_text(out, REPLACEMENT);
        take_text(filter, byte, out);
        return;
    }
    hold(filter, byte);
    const uint8_t first = (uint8_t)filter->held[0];
    if (filter->length < (first >= 0xf0 ? 4U : first >= 0xe0 ? 3U : 2U))
        return;
    const bool passes = text_is_printable(filter->held, filter->length);
    buf_append_text(out, passes ? filter->held : REPLACEMENT);
    filter->state = FILTER_TEXT;
}

static void take_escape(struct filter *filter, uint8_t byte, struct buf *out)
{
    hold(filter, byte);
    if (byte < '0')
        return;
    const bool is_plain = filter->length == 2;
    filter->state = is_plain && byte == '['                 ? FILTER_CSI
                    : is_plain && is_one_of(byte, "]PX^_k") ? FILTER_STRING
                                                            : FILTER_TEXT;
    if (is_plain && is_one_of(byte, "78DEM"))
        buf_append_text(out, filter->held);
}

static bool csi_passes(const char *body)
{
    const size_t numbers = strspn(body, "0123456789;:");
    const char *rest = body + numbers;
    if (text_equals(body, "?25h") || text_equals(body, "?25l"))
        return true;
    /* 3 would erase the user's own scrollback. */
    if (text_equals(rest, "J"))
        return numbers == 0 || (numbers == 1 && *body <= '2');
    if (text_equals(rest, "s") || text_equals(rest, "u"))
        return numbers == 0;
    return !rest[1] && is_one_of((uint8_t)*rest, "m@ABCDEFGHKLMPX`adef");
}

static void take_csi(struct filter *filter, uint8_t byte, struct buf *out)
{
    hold(filter, byte);
    if (byte < '@')
        return;
    filter->state = FILTER_TEXT;
    if (filter->length < FILTER_SEQUENCE_LIMIT && csi_passes(filter->held + 2)) {
        buf_append_text(out, filter->held);
        filter->has_styled |= byte == 'm' || byte == 'l';
    }
}

static void take(struct filter *filter, uint8_t byte, struct buf *out)
{
    if (filter->state == FILTER_CHARACTER) {
        take_character(filter, byte, out);
    } else if (filter->state == FILTER_STRING) {
        /* A line's end ends it too, so that a stray one hides no more than that line. */
        if (is_one_of(byte, "\a\n\033"))
            take_text(filter, byte, out);
    } else if (filter->state == FILTER_TEXT || byte < ' ' || byte >= DEL) {
        take_text(filter, byte, out);
    } else if (filter->state == FILTER_ESCAPE) {
        take_escape(filter, byte, out);
    } else {
        take_csi(filter, byte, out);
    }
}

void filter_feed(struct filter *filter, const uint8_t *bytes, size_t length, struct buf *out)
{
    for (size_t i = 0; i < length; i++)
        take(filter, bytes[i], out);
}

void filter_finish(struct filter *filter, struct buf *out)
{
    if (filter->state == FILTER_CHARACTER)
        buf_append_text(out, REPLACEMENT);
    if (filter->has_styled)
        buf_append_text(out, "\033[m\033[?25h");
    *filter = (struct filter){0};
}
