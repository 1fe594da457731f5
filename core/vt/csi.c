/* Control sequences. */
#include "core/vt/cursor.h"
#include "core/vt/dispatch.h"
#include "core/vt/edit.h"
#include "core/vt/margins.h"
#include "core/vt/print.h"

#define SEQUENCE(prefix, intermediate, final) ((prefix) << 16 | (intermediate) << 8 | (final))

static void erase_in_line(struct vt *vt, int part)
{
    if (part <= 2) {
        vt_edit_erase_cells(vt, part == 0 ? vt->cursor.x : 0,
                            part == 1 ? vt->cursor.x + 1 : vt->screen.columns);
    }
}

static void erase_in_display(struct vt *vt, int part)
{
    if (part == 2 || (part == 0 && vt->cursor.x == 0 && vt->cursor.y == 0)) {
        vt_edit_clear_screen(vt);
    } else if (part == 0) {
        erase_in_line(vt, part);
        vt_edit_erase_rows(vt, vt->cursor.y + 1, vt->screen.rows);
    } else if (part == 1) {
        vt_edit_erase_rows(vt, 0, vt->cursor.y);
        erase_in_line(vt, part);
    } else if (part == 3) {
        vt_edit_clear_history(vt);
    }
}

/* DECSED and DECSEL. Nothing goes to history. */
static void erase_selectively(struct vt *vt, int part, bool whole_screen)
{
    const int x = vt->cursor.x;
    const int first = whole_screen && part != 0 ? 0 : vt->cursor.y;
    const int last = whole_screen && part != 1 ? vt->screen.rows - 1 : vt->cursor.y;
    for (int y = first; y <= last && part <= 2; y++)
        vt_edit_erase_unprotected(vt, y, part == 0 && y == first ? x : 0,
                                  part == 1 && y == last ? x + 1 : vt->screen.columns);
    if (whole_screen && part == 3)
        vt_edit_clear_history(vt);
}

static void clear_tabs(struct vt *vt, int which)
{
    if (which == 0)
        vt->tabs[vt_column(vt)] = false;
    else if (which == 3)
        memset(vt->tabs, 0, sizeof(vt->tabs));
}

static bool dispatch_movement(struct vt *vt, const struct vt_sequence *sequence)
{
    int count = vt_count(sequence, 0);
    char final = sequence->final;
    const bool origin = vt_has_mode(vt, VT_MODE_ORIGIN);
    if (final == 'E' || final == 'F')
        vt_cursor_return(vt);
    switch (final) {
    case 'A':
    case 'F':
        vt_cursor_up(vt, count);
        return true;
    case 'B':
    case 'E':
        vt_cursor_down(vt, count);
        return true;
    case 'e':
        vt_cursor_address_row(vt, vt->cursor.y - (origin ? vt->top : 0) + count);
        return true;
    case 'a':
        vt_cursor_address_column(vt, vt->cursor.x - (origin ? vt->left : 0) + count);
        return true;
    case 'C':
    case 'D':
        vt_cursor_across(vt, final == 'D' ? -count : count);
        return true;
    case 'G':
    case '`':
        vt_cursor_address_column(vt, count - 1);
        return true;
    case 'H':
    case 'f':
        vt_cursor_address_column(vt, vt_count(sequence, 1) - 1);
        vt_cursor_address_row(vt, count - 1);
        return true;
    case 'd':
        vt_cursor_address_row(vt, count - 1);
        return true;
    case 'I':
    case 'Z':
        vt_cursor_tab(vt, final == 'I' ? count : -count);
        return true;
    default:
        return false;
    }
}

static bool dispatch_editing(struct vt *vt, const struct vt_sequence *sequence)
{
    int count = vt_count(sequence, 0);
    switch (sequence->final) {
    case '@':
        vt_edit_insert_cells(vt, count);
        return true;
    case 'L':
        vt_edit_insert_rows(vt, count);
        return true;
    case 'M':
        vt_edit_delete_rows(vt, count);
        return true;
    case 'P':
        vt_edit_delete_cells(vt, count);
        return true;
    case 'S':
        vt_edit_scroll_up(vt, count, vt->cursor.pen.background);
        return true;
    case 'T':
    case '^':
        if (sequence->count <= 1) /* with more it is about the mouse */
            vt_edit_scroll_down(vt, count);
        return true;
    case 'X':
        vt_edit_erase_cells(vt, vt->cursor.x, vt->cursor.x + count);
        return true;
    case 'b':
        vt_print_repeat(vt, count);
        return true;
    default:
        return false;
    }
}

static bool dispatch_screen(struct vt *vt, const struct vt_sequence *sequence, int identity)
{
    int first = vt_parameter(sequence, 0, 0);
    int second = vt_parameter(sequence, 1, 0);
    switch (identity) {
    case 'J':
        erase_in_display(vt, first);
        return true;
    case 'K':
        erase_in_line(vt, first);
        return true;
    case SEQUENCE('?', 0, 'J'):
    case SEQUENCE('?', 0, 'K'):
        erase_selectively(vt, first, sequence->final == 'J');
        return true;
    case SEQUENCE(0, '"', 'q'):
        vt->cursor.protects = first > 2 ? vt->cursor.protects : first == 1;
        return true;
    case SEQUENCE(0, '\'', '}'):
    case SEQUENCE(0, '\'', '~'):
        vt_edit_insert_columns(vt, vt_count(sequence, 0) * (sequence->final == '}' ? 1 : -1));
        return true;
    case SEQUENCE(0, ' ', '@'):
    case SEQUENCE(0, ' ', 'A'):
        vt_margins_shift_all(vt, vt->left,
                             vt_count(sequence, 0) * (sequence->final == 'A' ? 1 : -1));
        return true;
    case 'g':
        clear_tabs(vt, first);
        return true;
    case 'r':
        vt_cursor_set_region(vt, vt_count(sequence, 0) - 1,
                             (second > 0 ? second : vt->screen.rows) - 1);
        return true;
    case 's':
        if (vt_has_mode(vt, VT_MODE_SIDE_MARGINS))
            vt_cursor_set_side_margins(vt, vt_count(sequence, 0) - 1,
                                       (second > 0 ? second : vt->screen.columns) - 1);
        else
            vt_cursor_save(vt);
        return true;
    case 'u':
        vt_cursor_restore(vt);
        return true;
    case SEQUENCE(0, ' ', 'q'):
        if (first <= VT_CURSOR_BAR)
            vt->screen.cursor_shape = (enum vt_cursor_shape)first;
        return true;
    default:
        return false;
    }
}

static void set_modify_other_keys(struct vt *vt, const struct vt_sequence *sequence)
{
    if (vt_parameter(sequence, 0, 4) == 4) {
        int level = sequence->final == 'm' ? vt_parameter(sequence, 1, 0) : 0;
        vt->screen.modes.modify_other_keys = (uint8_t)SMALLER(level, 2);
    }
}

static bool dispatch_setting(struct vt *vt, const struct vt_sequence *sequence, int identity)
{
    switch (identity) {
    case 'h':
    case 'l':
    case SEQUENCE('?', 0, 'h'):
    case SEQUENCE('?', 0, 'l'):
    case SEQUENCE('?', 0, 's'):
    case SEQUENCE('?', 0, 'r'):
        vt_dispatch_modes(vt, sequence);
        return true;
    case SEQUENCE('<', 0, 'u'):
    case SEQUENCE('=', 0, 'u'):
    case SEQUENCE('>', 0, 'u'):
    case SEQUENCE('?', 0, 'u'):
        vt_dispatch_kitty(vt, sequence);
        return true;
    case SEQUENCE('>', 0, 'm'):
    case SEQUENCE('>', 0, 'n'):
        set_modify_other_keys(vt, sequence);
        return true;
    case SEQUENCE(0, '!', 'p'):
        vt_soft_reset(vt);
        return true;
    default:
        return false;
    }
}

static void dispatch_query(struct vt *vt, const struct vt_sequence *sequence, int identity)
{
    switch (identity) {
    case 'c':
    case SEQUENCE('>', 0, 'c'):
    case SEQUENCE('=', 0, 'c'):
    case SEQUENCE('>', 0, 'q'):
        vt_dispatch_attributes(vt, sequence);
        break;
    case 'n':
    case SEQUENCE('?', 0, 'n'):
        vt_dispatch_status(vt, sequence);
        break;
    case 't':
        vt_dispatch_window(vt, sequence);
        break;
    case SEQUENCE(0, '$', 'p'):
    case SEQUENCE('?', '$', 'p'):
        vt_dispatch_mode_query(vt, sequence);
        break;
    case SEQUENCE('?', 0, 'm'):
        if (vt_parameter(sequence, 0, 0) == 4)
            vt_reply(vt, "\033[>4;%dm", vt->screen.modes.modify_other_keys);
        break;
    default:
        break;
    }
}

void vt_dispatch_csi(struct vt *vt, const struct vt_sequence *sequence)
{
    int identity = SEQUENCE(sequence->prefix, sequence->intermediate, sequence->final);
    if (identity == 'm') {
        vt_dispatch_sgr(vt, sequence);
    } else if (sequence->continuations == 0) {
        bool plain = identity == sequence->final;
        /* These act on the column that the cursor shows in, and end a pending wrap. */
        if (!sequence->intermediate && strchr(plain ? "@JKPXa" : "JK", sequence->final))
            vt->cursor.x = vt_column(vt);
        bool done = plain && (dispatch_movement(vt, sequence) || dispatch_editing(vt, sequence));
        if (!done && !dispatch_screen(vt, sequence, identity) &&
            !dispatch_setting(vt, sequence, identity)) {
            dispatch_query(vt, sequence, identity);
        }
    }
    vt->last_printed = 0;
}
