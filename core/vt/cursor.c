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
    vt_cursor_set(vt, vt_column(vt), origin ? SMALLER(vt->top + y, vt->bottom) : y);
}

void vt_cursor_address_column(struct vt *vt, int x)
{
    bool origin = vt_has_mode(vt, VT_MODE_ORIGIN);
    vt_cursor_set(vt, origin ? SMALLER(vt->left + x, vt->right) : x, vt->cursor.y);
}

void vt_cursor_home(struct vt *vt)
{
    vt_cursor_address_column(vt, 0);
    vt_cursor_address_row(vt, 0);
}

void vt_cursor_across(struct vt *vt, int count)
{
    const int x = vt_column(vt);
    const int least = x >= vt->left ? vt->left : 0;
    const int most = x <= vt->right ? vt->right : vt->screen.columns - 1;
    vt->cursor.x = SMALLER(LARGER(x + count, least), most);
}

void vt_cursor_return(struct vt *vt)
{
    vt->cursor.x = vt_column(vt) >= vt->left || vt_has_mode(vt, VT_MODE_ORIGIN) ? vt->left : 0;
}

void vt_cursor_up(struct vt *vt, int count)
{
    int limit = vt->cursor.y >= vt->top ? vt->top : 0;
    vt_cursor_set(vt, vt_column(vt), LARGER(vt->cursor.y - count, limit));
}

void vt_cursor_down(struct vt *vt, int count)
{
    int limit = vt->cursor.y <= vt->bottom ? vt->bottom : vt->screen.rows - 1;
    vt_cursor_set(vt, vt_column(vt), SMALLER(vt->cursor.y + count, limit));
}

void vt_cursor_backspace(struct vt *vt)
{
    struct vt_cursor *cursor = &vt->cursor;
    if (cursor->x > 0) {
        vt_cursor_across(vt, -1);
    } else if (cursor->y > 0 && vt->screen.lines[cursor->y - 1]->wrapped) {
        /* The kernel's line editing rubs out a wrapped line with nothing but backspaces. */
        vt_cursor_set(vt, vt->screen.columns - 1, cursor->y - 1);
    }
}

static void move_down(struct vt *vt, uint32_t background)
{
    vt->cursor.x = vt_column(vt);
    if (vt->cursor.y != vt->bottom)
        vt->cursor.y += vt->cursor.y < vt->screen.rows - 1;
    else if (vt_is_between_side_margins(vt))
        vt_edit_scroll_up(vt, 1, background);
}

void vt_cursor_index(struct vt *vt)
{
    move_down(vt, vt->cursor.pen.background);
}

void vt_cursor_wrap(struct vt *vt)
{
    /* Highlighted text that happens to wrap must not colour the rest of the new row. */
    vt->cursor.x = vt->left;
    move_down(vt, VT_COLOR_DEFAULT);
}

void vt_cursor_reverse_index(struct vt *vt)
{
    vt->cursor.x = vt_column(vt);
    if (vt->cursor.y != vt->top)
        vt->cursor.y -= vt->cursor.y > 0;
    else if (vt_is_between_side_margins(vt))
        vt_edit_scroll_down(vt, 1);
}

void vt_cursor_tab(struct vt *vt, int count)
{
    const int first = vt_has_mode(vt, VT_MODE_ORIGIN) ? vt->left : 0;
    const int last = vt_line_end(vt) - 1;
    int x = count < 0 ? vt_column(vt) : vt->cursor.x;
    while (count > 0 && x < last)
        count -= vt->tabs[++x];
    while (count < 0 && x > first)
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
        vt_cursor_home(vt);
    }
}

void vt_cursor_set_side_margins(struct vt *vt, int left, int right)
{
    right = SMALLER(right, vt->screen.columns - 1);
    if (left < right) {
        vt->left = left;
        vt->right = right;
        vt_cursor_home(vt);
    }
}

void vt_cursor_reset_margins(struct vt *vt)
{
    vt->top = vt->left = 0;
    vt->bottom = vt->screen.rows - 1;
    vt->right = vt->screen.columns - 1;
}

void vt_cursor_save(struct vt *vt)
{
    struct vt_cursor *saved = &vt->saved[vt_has_mode(vt, VT_MODE_ALTERNATE_SCREEN)];
    *saved = vt->cursor;
    saved->origin = vt_has_mode(vt, VT_MODE_ORIGIN);
}

void vt_cursor_restore(struct vt *vt)
{
    const struct vt_cursor *saved = &vt->saved[vt_has_mode(vt, VT_MODE_ALTERNATE_SCREEN)];
    vt->cursor = *saved;
    vt_set_mode(vt, VT_MODE_ORIGIN, saved->origin);
    vt_cursor_set(vt, saved->x, saved->y);
    if (saved->x == vt->screen.columns)
        vt->cursor.x = saved->x;
}
