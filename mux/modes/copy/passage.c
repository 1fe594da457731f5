#include "mux/modes/copy/passage.h"

void passage_free(struct passage *passage)
{
    buf_free(&passage->text);
    free(passage->spots);
}

uint64_t passage_oldest(const struct scrollback *scrollback)
{
    const struct scrollback_range range = scrollback_range(scrollback);
    return scrollback_is_stale(scrollback) ? range.loaded : range.first;
}

static void append_row(struct passage *passage, const struct vt_row *row, uint64_t line)
{
    const int length = row->wrapped ? row->length : vt_row_text_length(row);
    for (int x = 0; x < length; x++) {
        size_t start = passage->text.length;
        char *room = (char *)buf_reserve(&passage->text, VT_CLUSTER_MAX + 1);
        buf_commit(&passage->text, vt_row_cell_text(row, &row->cells[x], room));
        passage->spots = mem_grow(passage->spots, &passage->capacity, passage->text.length,
                                  sizeof(*passage->spots));
        while (start < passage->text.length)
            passage->spots[start++] = (struct spot){line, x};
    }
}

bool passage_read(struct passage *passage, struct scrollback *scrollback, uint64_t line)
{
    const uint64_t oldest = passage_oldest(scrollback);
    const uint64_t end = SMALLER(scrollback_range(scrollback).end, line + PASSAGE_REACH);
    buf_truncate(&passage->text, 0);
    passage->first = line;
    while (passage->first > oldest && line - passage->first < PASSAGE_REACH) {
        const struct vt_row *above = scrollback_line(scrollback, passage->first - 1);
        if (!above)
            return false;
        if (!above->wrapped)
            break;
        passage->first--;
    }
    passage->end = passage->first;
    for (bool goes_on = true; goes_on && passage->end < end; passage->end++) {
        const struct vt_row *row = scrollback_line(scrollback, passage->end);
        if (!row)
            return false;
        append_row(passage, row, passage->end);
        goes_on = row->wrapped;
    }
    return true;
}

ptrdiff_t passage_find(struct passage *passage, const char *wanted, size_t from)
{
    if (!*wanted || from >= passage->text.length)
        return -1;
    const char *text = buf_text(&passage->text);
    bool exact = strpbrk(wanted, "ABCDEFGHIJKLMNOPQRSTUVWXYZ") != NULL;
    const char *found = exact ? strstr(text + from, wanted) : strcasestr(text + from, wanted);
    return found ? found - text : -1;
}
