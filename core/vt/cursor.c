#include "core/vt/cursor.h"

#include "core/vt/edit.h"

enum { TAB_WIDTH = 8 };

void vt_cursor_set(struct vt *vt, int x, int y)
{
    vt->cursor.x = SMALLER(LARGER(x, 0), vt->screen.columns - 1);
    vt->cursor.y = SMALLER(LARGER(y, 0), vt->screen.rows - 1);
}

void vt_cursor_address_row(struct vt *vt, int y)
{
    bool origin = vt_has_mode(vt, VT_MODE_ORIGIN);
    vt_cursor_set(vt, vt->cursor.x, origin ? SMALLER(vt->top + y, vt->bottom) : y);
}

void vt_cursor_up(struct vt *vt, int count)
{
    int limit = vt->cursor.y >= vt->top ? vt->top : 0;
    vt_cursor_set(vt, vt->cursor.x, LARGER(vt->cursor.y - count, limit));
}

void vt_cursor_down(struct vt *vt, int count)
{
    int limit = vt->cursor.y <= vt->bottom ? vt->bottom : vt->screen.rows - 1;
    vt_cursor_set(vt, vt->cursor.x, SMALLER(vt->cursor.y + count, limit));
}

void vt_cursor_backspace(struct vt *vt)
{
    struct vt_cursor *cursor = &vt->cursor;
    if (cursor->x > 0) {
        cursor->x = SMALLER(cursor->x, vt->screen.columns - 1) - 1;
    } else if (cursor->y > 0 && vt->screen.lines[cursor->y - 1]->wrapped) {
        /* The kernel's line editing rubs out a wrapped line with nothing but backspaces. */
        vt_cursor_set(vt, vt->screen.columns - 1, cursor->y - 1);
    }
}

static void move_down(struct vt *vt, uint32_t background)
{
    if (vt->cursor.y == vt->bottom)
        vt_edit_scroll_up(vt, 1, background);
    else if (vt->cursor.y < vt->screen.rows - 1)
        vt->cursor.y++;
}

void vt_cursor_index(struct vt *vt)
{
    move_down(vt, vt->cursor.pen.background);
}

void vt_cursor_wrap(struct vt *vt)
{
    /* Highlighted text that happens to wrap must not colour the rest of the new row. */
    move_down(vt, VT_COLOR_DEFAULT);
    vt->cursor.x = 0;
}

void vt_cursor_reverse_index(struct vt *vt)
{
    if (vt->cursor.y == vt->top)
        vt_edit_scroll_down(vt, 1);
    else if (vt->cursor.y > 0)
        vt->cursor.y--;
}

void vt_cursor_tab(struct vt *vt, int count)
{
    int last = vt->screen.columns - 1;
    int x = count < 0 ? SMALLER(vt->cursor.x, last) : vt->cursor.x;
    while (count > 0 && x < last)
        count -= vt->tabs[++x];
    while (count < 0 && x > 0)
        count += vt->tabs[--x];
    vt->cursor.x = x;
}

void vt_cursor_reset_tabs(struct vt *vt)
{
    for (int x = 0; x < VT_COLUMNS_MAX; x++)
        vt->tabs[x] = x > 0 && x % TAB_WIDTH == 0;
}

void vt_cursor_set_region(struct vt *vt, int top, int bottom)
{
    bottom = SMALLER(bottom, vt->screen.rows - 1);
    if (top < bottom) {
        vt->top = top;
        vt->bottom = bottom;
        vt->cursor.x = 0;
        vt_cursor_address_row(vt, 0);
    }
}

void vt_cursor_save(struct vt *vt, struct vt_cursor *saved)
{
    *saved = vt->cursor;
    saved->origin = vt_has_mode(vt, VT_MODE_ORIGIN);
}

void vt_cursor_restore(struct vt *vt, const struct vt_cursor *saved)
{
    vt->cursor = *saved;
    vt_set_mode(vt, VT_MODE_ORIGIN, saved->origin);
    vt_cursor_set(vt, saved->x, saved->y);
}
