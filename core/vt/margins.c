#include "core/vt/margins.h"

#include "core/vt/row_edit.h"

static void append_blanks(struct vt_row *row, int count, uint32_t background)
{
    vt_row_extend(row, row->length + count);
    for (int x = row->length - count; x < row->length; x++)
        row->cells[x].style.background = background;
}

/* Half of a wide character becomes a blank. */
static void append_span(struct vt_row *row, const struct vt_row *from, int start, int end)
{
    for (int x = start, width = 0; x < end; x += LARGER(width, 1)) {
        width = x < from->length ? vt_cell_width(&from->cells[x]) : 0;
        if (width > 0 && x + width <= end)
            vt_row_append_cell(row, from, x);
        else
            append_blanks(row, 1, VT_COLOR_DEFAULT);
    }
}

/* `row` reaches to the right margin. */
static void complete(struct vt *vt, int y, struct vt_row *row)
{
    struct vt_row *old = vt->screen.lines[y];
    append_span(row, old, vt->right + 1, old->length);
    vt_row_free(old);
    *old = *row;
    vt_change_row(vt, y);
}

void vt_margins_scroll(struct vt *vt, int top, int count, uint32_t background)
{
    for (int i = 0; i <= vt->bottom - top; i++) {
        const int y = count > 0 ? top + i : vt->bottom - i;
        struct vt_row row = {0};
        append_span(&row, vt->screen.lines[y], 0, vt->left);
        if (y + count >= top && y + count <= vt->bottom)
            append_span(&row, vt->screen.lines[y + count], vt->left, vt->right + 1);
        else
            append_blanks(&row, vt->right + 1 - vt->left, background);
        complete(vt, y, &row);
    }
}

void vt_margins_shift(struct vt *vt, int y, int x, int count)
{
    const struct vt_row *old = vt->screen.lines[y];
    const int end = vt->right + 1;
    const int distance = SMALLER(abs(count), end - x);
    struct vt_row row = {0};
    append_span(&row, old, 0, x);
    append_blanks(&row, count > 0 ? distance : 0, vt->cursor.pen.background);
    append_span(&row, old, count > 0 ? x : x + distance, count > 0 ? end - distance : end);
    append_blanks(&row, count > 0 ? 0 : distance, vt->cursor.pen.background);
    complete(vt, y, &row);
}

void vt_margins_shift_all(struct vt *vt, int x, int count)
{
    for (int y = vt->top; y <= vt->bottom; y++)
        vt_margins_shift(vt, y, x, count);
}
