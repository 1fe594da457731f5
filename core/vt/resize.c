/* Resizing. The main screen joins the history, all of it is rewrapped, and its end comes back. */
#include "core/vt/cursor.h"
#include "core/vt/edit.h"
#include "core/vt/row_codec.h"
#include "core/vt/row_edit.h"

/* A place in the text, followed through the rewrap. */
struct mark {
    uint64_t line;
    int x;
    bool moved;
};

enum { MARK_CURSOR, MARK_TOP, MARKS };

struct rewrap {
    struct vt_history *to;
    int columns;
    struct vt_row source;
    struct vt_row pending;
    struct mark *marks;
};

static void flush(struct rewrap *rewrap, bool wrapped)
{
    rewrap->pending.wrapped = wrapped;
    vt_history_append(rewrap->to, &rewrap->pending);
    vt_row_clear(&rewrap->pending);
}

/* Moves the marks of line `number` that lie before column `end` to where `x` will be written. */
static void move_marks(struct rewrap *rewrap, uint64_t number, int x, int end)
{
    for (int i = 0; i < MARKS; i++) {
        struct mark *mark = &rewrap->marks[i];
        if (!mark->moved && mark->line == number && mark->x < end) {
            int column = rewrap->pending.length + mark->x - x;
            *mark =
                (struct mark){vt_history_end(rewrap->to), SMALLER(column, rewrap->columns), true};
        }
    }
}

static void rewrap_cells(struct rewrap *rewrap, uint64_t number)
{
    const struct vt_row *source = &rewrap->source;
    int text_length = source->wrapped ? source->length : vt_row_text_length(source);
    int x = 0;
    while (x < source->length) {
        int width = vt_cell_width(&source->cells[x]);
        if (rewrap->pending.length + width > rewrap->columns) {
            if (x >= text_length) {
                break; /* coloured padding gets no row of its own */
            }
            flush(rewrap, true);
        }
        move_marks(rewrap, number, x, x + width);
        vt_row_append_cell(&rewrap->pending, source, x);
        x += width;
    }
    move_marks(rewrap, number, x, VT_COLUMNS_MAX + 1);
}

static void rewrap_line(struct rewrap *rewrap, uint64_t number, const char *data, size_t size)
{
    vt_row_decode(&rewrap->source, data, size, VT_COLUMNS_MAX);
    if (!rewrap->source.wrapped && rewrap->pending.length == 0 &&
        rewrap->source.length <= rewrap->columns) {
        move_marks(rewrap, number, 0, VT_COLUMNS_MAX + 1);
        vt_history_append_encoded(rewrap->to, data, size);
        return;
    }
    rewrap_cells(rewrap, number);
    if (!rewrap->source.wrapped)
        flush(rewrap, false);
}

static void rewrap_history(struct vt *vt, int columns, struct mark marks[MARKS])
{
    struct vt_history *from = vt->history;
    uint64_t first = vt_history_first(from);
    struct rewrap rewrap = {.to = vt_history_new(first), .columns = columns, .marks = marks};
    for (uint64_t number = first; number < vt_history_end(from); number++) {
        size_t size = 0;
        const char *data = vt_history_line(from, number, &size);
        rewrap_line(&rewrap, number, data, size);
    }
    vt_row_free(&rewrap.source);
    vt_row_free(&rewrap.pending);
    vt_history_free(from);
    vt->history = rewrap.to;
}

/* Returns how many rows that was: down to the cursor or the last text. */
static int move_screen_to_history(struct vt *vt, const struct vt_cursor *cursor)
{
    int used = vt->screen.rows;
    while (used > cursor->y + 1 && vt_row_text_length(vt->screen.lines[used - 1]) == 0)
        used--;
    vt->screen.lines[used - 1]->wrapped = false;
    for (int y = 0; y < vt->screen.rows; y++) {
        if (y < used)
            vt_history_append(vt->history, vt->screen.lines[y]);
        vt_row_free(vt->screen.lines[y]);
    }
    return used;
}

static void move_history_to_screen(struct vt *vt, uint64_t top)
{
    uint64_t count = SMALLER(vt_history_end(vt->history) - top, (uint64_t)vt->screen.rows);
    for (int y = 0; y < (int)count; y++) {
        size_t size = 0;
        const char *data = vt_history_line(vt->history, top + (uint64_t)y, &size);
        vt_row_decode(vt->screen.lines[y], data, size, vt->screen.columns);
        vt_change_row(vt, y);
    }
    vt_history_drop_from(vt->history, top);
    if (vt->history_limit == 0)
        vt_edit_clear_history(vt);
}

static void resize_main(struct vt *vt, int columns, int rows, struct vt_cursor *cursor)
{
    uint64_t old_top = vt_history_end(vt->history);
    struct mark marks[MARKS] = {
        [MARK_CURSOR] = {.line = old_top + (uint64_t)cursor->y, .x = cursor->x},
        [MARK_TOP] = {.line = old_top},
    };
    bool was_full = move_screen_to_history(vt, cursor) == vt->screen.rows;
    if (columns != vt->screen.columns)
        rewrap_history(vt, columns, marks);
    vt_screen_set_size(&vt->screen, columns, rows);

    /* A full screen draws history back in. One that was cleared keeps its top line. */
    uint64_t first = vt_history_first(vt->history);
    uint64_t end = vt_history_end(vt->history);
    uint64_t top = end - SMALLER(end - first, (uint64_t)rows);
    uint64_t line = SMALLER(LARGER(marks[MARK_CURSOR].line, first), end);
    top = SMALLER(was_full ? top : LARGER(top, marks[MARK_TOP].line), line);
    move_history_to_screen(vt, top);
    cursor->x = SMALLER(marks[MARK_CURSOR].x, columns);
    cursor->y = (int)SMALLER(line - top, (uint64_t)rows - 1);
}

/* Its program redraws it, so the alternate screen is only cut to size. */
static void resize_alternate(struct vt *vt, int columns, int rows)
{
    vt->hidden.last_stamp = vt->screen.last_stamp;
    vt_screen_set_size(&vt->hidden, columns, rows);
    vt->screen.last_stamp = vt->hidden.last_stamp;
}

void vt_resize(struct vt *vt, int columns, int rows)
{
    vt_screen_clamp_size(&columns, &rows);
    if (columns == vt->screen.columns && rows == vt->screen.rows)
        return;
    bool alternate = vt_has_mode(vt, VT_MODE_ALTERNATE_SCREEN);
    struct vt_cursor *cursor = alternate ? &vt->main_cursor : &vt->cursor;
    const bool is_saved = vt->saved[0].x == cursor->x && vt->saved[0].y == cursor->y;
    if (vt->cursor.at_margin)
        vt->cursor.x = vt_column(vt);
    if (alternate)
        vt_edit_swap_screens(vt);
    resize_main(vt, columns, rows, cursor);
    if (alternate && is_saved) {
        vt->saved[0].x = cursor->x;
        vt->saved[0].y = cursor->y;
    }
    resize_alternate(vt, columns, rows);
    if (alternate) {
        vt_edit_swap_screens(vt);
        vt->cursor.x = SMALLER(vt->cursor.x, columns - 1);
        vt->cursor.y = SMALLER(vt->cursor.y, rows - 1);
    }
    vt_cursor_reset_margins(vt);
    vt->screen.numbering++;
    vt_publish(vt);
}
