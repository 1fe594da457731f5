#include "mux/display/shown.h"

#include <xxhash.h>

/* What is kept is the bytes around each slash and dot, so any part of a line can be looked up. */
enum { BEFORE = 4, AROUND = 8, BITS = 1 << 23 };

static bool is_anchor(char byte)
{
    return byte == '/' || byte == '.';
}

static size_t bit_of(const char *piece)
{
    return XXH3_64bits(piece, AROUND) % BITS;
}

void shown_free(struct shown *shown)
{
    free(shown->bits);
    shown->bits = NULL;
}

void shown_add(struct shown *shown, const char *text, size_t length)
{
    if (length == 0 || !memchr(text, '/', length))
        return;
    if (!shown->bits)
        shown->bits = mem_alloc(BITS / 8, 1);
    for (size_t at = 0; at + AROUND <= length; at++) {
        if (!is_anchor(text[at + BEFORE]))
            continue;
        const size_t bit = bit_of(text + at);
        shown->bits[bit / 8] |= (uint8_t)(1U << bit % 8);
    }
}

void shown_add_screen(struct shown *shown, const struct vt_screen *screen, uint64_t *stamp)
{
    if (screen->last_stamp == *stamp)
        return;
    struct buf line = {0};
    for (int first = 0, end = 0; first < screen->rows; first = end) {
        bool has_changed = false;
        do
            has_changed |= screen->lines[end]->stamp > *stamp;
        while (screen->lines[end++]->wrapped && end < screen->rows);
        buf_truncate(&line, 0);
        for (int y = first; has_changed && y < end; y++)
            vt_row_append_text(screen->lines[y], 0, screen->columns, &line);
        shown_add(shown, (const char *)line.data, line.length);
    }
    buf_free(&line);
    *stamp = screen->last_stamp;
}

bool shown_has(const struct shown *shown, const char *text)
{
    const size_t length = strlen(text);
    for (size_t at = 0; shown->bits && at + AROUND <= length; at++) {
        const size_t bit = bit_of(text + at);
        if (is_anchor(text[at + BEFORE]) && !(shown->bits[bit / 8] >> bit % 8 & 1))
            return false;
    }
    return shown->bits != NULL;
}
