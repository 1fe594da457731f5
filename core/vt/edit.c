#include "core/vt/edit.h"

#include "core/vt/margins.h"
#include "core/vt/row_edit.h"

static void fill(struct vt_row *row, int start, int end, struct vt_cell cell)
{
    vt_row_reserve(row, end);
    vt_row_extend(row, start);
    for (int x = start; x < end; x++)
        row->cells[x] = cell;
    row->length = LARGER(row->length, end);
}

static struct vt_cell blank(uint32_t background)
{
    return (struct vt_cell){.content = ' ', .style.background = background};
}

static void erase_rows(struct vt *vt, int start, int end, uint32_t background)
{
    for (int y = start; y < end; y++) {
        vt_row_clear(vt->screen.lines[y]);
        if (background != VT_COLOR_DEFAULT)
            fill(vt_change_row(vt, y), 0, vt->screen.columns, blank(background));
    }
}

/* The row above `y` no longer goes on in what `y` now holds. */
static void unwrap_above(struct vt *vt, int y)
{
    if (y > 0 && vt->screen.lines[y - 1]->wrapped)
        vt_change_row(vt, y - 1)->wrapped = false;
}

void vt_edit_erase_rows(struct vt *vt, int start, int end)
{
    if (start < end) {
        erase_rows(vt, start, end, vt->cursor.pen.background);
        unwrap_above(vt, start);
    }
}

void vt_edit_erase_cells(struct vt *vt, int start, int end)
{
    int columns = vt->screen.columns;
    uint32_t background = vt->cursor.pen.background;
    end = SMALLER(end, columns);
    if (start == 0 && end == columns) {
        vt_edit_erase_rows(vt, vt->cursor.y, vt->cursor.y + 1);
        return;
    }
    const struct vt_row *unchanged = vt->screen.lines[vt->cursor.y];
    if (start >= end || (start >= unchanged->length && background == VT_COLOR_DEFAULT))
        return;
    struct vt_row *row = vt_change_row(vt, vt->cursor.y);
    vt_row_split(row, start);
    vt_row_split(row, end);
    row->wrapped &= end < columns;
    if (end >= row->length && background == VT_COLOR_DEFAULT)
        row->length = start;
    else
        fill(row, start, end, blank(background));
}

void vt_edit_erase_unprotected(struct vt *vt, int y, int start, int end)
{
    const uint32_t background = vt->cursor.pen.background;
    struct vt_row *row = vt_change_row(vt, y);
    if (background != VT_COLOR_DEFAULT)
        vt_row_extend(row, end);
    for (int x = start; x < SMALLER(end, row->length); x++) {
        if (row->cells[x].style.underline & VT_PROTECTED)
            continue;
        vt_row_split(row, x);
        vt_row_split(row, x + 1);
        row->cells[x] = blank(background);
    }
    row->wrapped &= end < vt->screen.columns;
}

/* One line goes for each that comes, so what a rewrap has added over the limit is not lost. */
static void keep_in_history(struct vt *vt, int count)
{
    if (vt_has_mode(vt, VT_MODE_ALTERNATE_SCREEN))
        return;
    for (int y = 0; y < count; y++) {
        vt_history_append(vt->history, vt->screen.lines[y]);
        uint64_t first = vt_history_first(vt->history);
        if (vt_history_end(vt->history) - first > vt->history_limit)
            vt_history_drop_before(vt->history, first + 1);
    }
}

void vt_edit_clear_screen(struct vt *vt)
{
    int used = vt->screen.rows;
    while (used > 0 && vt_row_text_length(vt->screen.lines[used - 1]) == 0)
        used--;
    unwrap_above(vt, used);
    keep_in_history(vt, used);
    vt_edit_erase_rows(vt, 0, vt->screen.rows);
}

void vt_edit_clear_history(struct vt *vt)
{
    vt_history_drop_before(vt->history, vt_history_end(vt->history));
}

/* Returns whether there are side margins, which then settle it. */
static bool shift_in_margins(struct vt *vt, int count)
{
    if (vt_has_side_margins(vt) && vt_is_between_side_margins(vt))
        vt_margins_shift(vt, vt->cursor.y, vt_column(vt), count);
    return vt_has_side_margins(vt);
}

void vt_edit_insert_cells(struct vt *vt, int count)
{
    if (shift_in_margins(vt, count))
        return;
    int x = vt->cursor.x;
    int columns = vt->screen.columns;
    count = SMALLER(count, columns - x);
    if (count == 0 || x >= vt->screen.lines[vt->cursor.y]->length) {
        vt_edit_erase_cells(vt, x, x + count);
        return;
    }
    struct vt_row *row = vt_change_row(vt, vt->cursor.y);
    vt_row_split(row, x);
    vt_row_truncate(row, columns - count);
    vt_row_reserve(row, columns);
    memmove(row->cells + x + count, row->cells + x,
            (size_t)(row->length - x) * sizeof(*row->cells));
    row->length += count;
    fill(row, x, x + count, blank(vt->cursor.pen.background));
}

void vt_edit_delete_cells(struct vt *vt, int count)
{
    if (shift_in_margins(vt, -count))
        return;
    int x = vt->cursor.x;
    int columns = vt->screen.columns;
    count = SMALLER(count, columns - x);
    struct vt_row *row = vt_change_row(vt, vt->cursor.y);
    if (count > 0 && x < row->length) {
        int removed = SMALLER(count, row->length - x);
        vt_row_split(row, x);
        vt_row_split(row, x + removed);
        row->length -= removed;
        memmove(row->cells + x, row->cells + x + removed,
                (size_t)(row->length - x) * sizeof(*row->cells));
    }
    if (count > 0 && vt->cursor.pen.background != VT_COLOR_DEFAULT)
        fill(row, columns - count, columns, blank(vt->cursor.pen.background));
}

static void shift_up(struct vt *vt, int top, int count, uint32_t background)
{
    if (vt_has_side_margins(vt)) {
        vt_margins_scroll(vt, top, count, background);
        return;
    }
    vt_screen_rotate(&vt->screen, top, vt->bottom, count);
    erase_rows(vt, vt->bottom + 1 - count, vt->bottom + 1, background);
    unwrap_above(vt, top);
}

static void shift_down(struct vt *vt, int top, int count)
{
    count = SMALLER(count, vt->bottom - top + 1);
    if (vt_has_side_margins(vt)) {
        vt_margins_scroll(vt, top, -count, vt->cursor.pen.background);
        return;
    }
    vt_screen_rotate(&vt->screen, top, vt->bottom, -count);
    vt_edit_erase_rows(vt, top, top + count);
    unwrap_above(vt, vt->bottom + 1);
}

static bool cursor_is_in_region(const struct vt *vt)
{
    return vt->cursor.y >= vt->top && vt->cursor.y <= vt->bottom && vt_is_between_side_margins(vt);
}

void vt_edit_insert_columns(struct vt *vt, int count)
{
    if (cursor_is_in_region(vt))
        vt_margins_shift_all(vt, vt_column(vt), count);
}

void vt_edit_insert_rows(struct vt *vt, int count)
{
    if (cursor_is_in_region(vt)) {
        shift_down(vt, vt->cursor.y, count);
        vt->cursor.x = vt->left;
    }
}

void vt_edit_delete_rows(struct vt *vt, int count)
{
    if (cursor_is_in_region(vt)) {
        unwrap_above(vt, vt->bottom + 1);
        shift_up(vt, vt->cursor.y, SMALLER(count, vt->bottom - vt->cursor.y + 1),
                 vt->cursor.pen.background);
        vt->cursor.x = vt->left;
    }
}

void vt_edit_scroll_up(struct vt *vt, int count, uint32_t background)
{
    count = SMALLER(count, vt->bottom - vt->top + 1);
    if (vt->top == 0 && !vt_has_side_margins(vt))
        keep_in_history(vt, count);
    shift_up(vt, vt->top, count, background);
}

void vt_edit_scroll_down(struct vt *vt, int count)
{
    shift_down(vt, vt->top, count);
}

void vt_edit_fill_for_alignment(struct vt *vt)
{
    erase_rows(vt, 0, vt->screen.rows, VT_COLOR_DEFAULT);
    for (int y = 0; y < vt->screen.rows; y++)
        fill(vt_change_row(vt, y), 0, vt->screen.columns, (struct vt_cell){.content = 'E'});
}

void vt_edit_swap_screens(struct vt *vt)
{
    struct vt_row **lines = vt->screen.lines;
    vt->screen.lines = vt->hidden.lines;
    vt->hidden.lines = lines;
}
