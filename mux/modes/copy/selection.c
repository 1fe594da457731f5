#include "mux/modes/copy/copy_internal.h"

static void ends_of(const struct copy *copy, struct spot *first, struct spot *last)
{
    bool backward = spot_is_before(copy->cursor, copy->selection.anchor);
    *first = backward ? copy->cursor : copy->selection.anchor;
    *last = backward ? copy->selection.anchor : copy->cursor;
}

bool selection_on_line(const struct copy *copy, uint64_t line, int *start, int *end)
{
    const struct selection *selection = &copy->selection;
    struct spot first;
    struct spot last;
    ends_of(copy, &first, &last);
    if (selection->shape == SELECT_NOTHING || line < first.line || line > last.line)
        return false;
    const int beyond = selection->excludes_end ? 0 : 1;
    *start = 0;
    *end = VT_COLUMNS_MAX;
    if (selection->shape == SELECT_BLOCK) {
        *start = SMALLER(first.column, last.column);
        *end = LARGER(first.column, last.column) + beyond;
    } else if (selection->shape == SELECT_RUN) {
        *start = line == first.line ? first.column : *start;
        *end = line == last.line ? last.column + beyond : *end;
    }
    return true;
}

bool selection_append_text(struct copy *copy, struct buf *text)
{
    const enum selection_shape shape = copy->selection.shape;
    struct spot first;
    struct spot last;
    ends_of(copy, &first, &last);
    int start = 0;
    int end = 0;
    for (uint64_t line = LARGER(first.line, logical_line_oldest(copy->scrollback));
         text->length <= SELECTION_BYTES_MAX && selection_on_line(copy, line, &start, &end);
         line++) {
        const struct vt_row *row = scrollback_line(copy->scrollback, line);
        if (!row)
            return false;
        bool joins = row->wrapped && shape != SELECT_BLOCK;
        start -= start > 0 && vt_row_cell(row, start).content & VT_CELL_TAIL;
        vt_row_append_text(row, start, joins ? end : SMALLER(end, vt_row_text_length(row)), text);
        if (line < last.line ? !joins : shape == SELECT_LINES)
            buf_append_byte(text, '\n');
    }
    return true;
}
