#include "mux/modes/copy/logical_line.h"

void logical_line_free(struct logical_line *logical_line)
{
    buf_free(&logical_line->text);
    free(logical_line->spots);
}

uint64_t logical_line_oldest(const struct scrollback *scrollback)
{
    const struct scrollback_range range = scrollback_range(scrollback);
    return scrollback_is_stale(scrollback) ? range.loaded : range.first;
}

static void append_row(struct logical_line *logical_line, const struct vt_row *row, uint64_t line)
{
    const int length = row->wrapped ? row->length : vt_row_text_length(row);
    for (int x = 0; x < length; x++) {
        size_t start = logical_line->text.length;
        char *room = (char *)buf_reserve(&logical_line->text, VT_CLUSTER_MAX + 1);
        buf_commit(&logical_line->text, vt_row_cell_text(row, &row->cells[x], room));
        logical_line->spots = mem_grow(logical_line->spots, &logical_line->capacity,
                                       logical_line->text.length, sizeof(*logical_line->spots));
        while (start < logical_line->text.length)
            logical_line->spots[start++] = (struct spot){line, x};
    }
}

bool logical_line_read(struct logical_line *logical_line, struct scrollback *scrollback,
                       uint64_t line)
{
    const uint64_t oldest = logical_line_oldest(scrollback);
    const uint64_t end = SMALLER(scrollback_range(scrollback).end, line + LOGICAL_LINE_ROWS_AROUND);
    buf_truncate(&logical_line->text, 0);
    logical_line->first = line;
    while (logical_line->first > oldest && line - logical_line->first < LOGICAL_LINE_ROWS_AROUND) {
        const struct vt_row *above = scrollback_line(scrollback, logical_line->first - 1);
        if (!above)
            return false;
        if (!above->wrapped)
            break;
        logical_line->first--;
    }
    logical_line->end = logical_line->first;
    for (bool goes_on = true; goes_on && logical_line->end < end; logical_line->end++) {
        const struct vt_row *row = scrollback_line(scrollback, logical_line->end);
        if (!row)
            return false;
        append_row(logical_line, row, logical_line->end);
        goes_on = row->wrapped;
    }
    return true;
}

ptrdiff_t logical_line_find(struct logical_line *logical_line, const char *wanted, size_t from)
{
    if (!*wanted || from >= logical_line->text.length)
        return -1;
    const char *text = buf_text(&logical_line->text);
    bool exact = strpbrk(wanted, "ABCDEFGHIJKLMNOPQRSTUVWXYZ") != NULL;
    const char *found = exact ? strstr(text + from, wanted) : strcasestr(text + from, wanted);
    return found ? found - text : -1;
}
