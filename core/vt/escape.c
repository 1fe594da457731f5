/* Control characters and escape sequences. */
#include "core/vt/cursor.h"
#include "core/vt/dispatch.h"
#include "core/vt/edit.h"

enum { SHIFT_OUT = 0x0e, SHIFT_IN = 0x0f };

void vt_dispatch_control(struct vt *vt, uint8_t byte)
{
    vt->last_printed = 0;
    switch (byte) {
    case '\a':
        vt->screen.bells++;
        break;
    case '\b':
        vt_cursor_backspace(vt);
        break;
    case '\t':
        vt_cursor_tab(vt, 1);
        break;
    case '\n':
    case '\v':
    case '\f':
        vt_cursor_index(vt);
        if (vt_has_mode(vt, VT_MODE_NEWLINE))
            vt->cursor.x = 0;
        break;
    case '\r':
        vt->cursor.x = 0;
        break;
    case SHIFT_OUT:
    case SHIFT_IN:
        vt->cursor.charset = byte == SHIFT_OUT;
        break;
    default:
        break;
    }
}

static void dispatch_plain(struct vt *vt, char final)
{
    switch (final) {
    case '7':
        vt_cursor_save(vt, &vt->saved);
        break;
    case '8':
        vt_cursor_restore(vt, &vt->saved);
        break;
    case '=':
    case '>':
        vt_set_mode(vt, VT_MODE_APPLICATION_KEYPAD, final == '=');
        break;
    case 'D':
        vt_cursor_index(vt);
        break;
    case 'E':
        vt->cursor.x = 0;
        vt_cursor_index(vt);
        break;
    case 'H':
        if (vt->cursor.x < vt->screen.columns)
            vt->tabs[vt->cursor.x] = true;
        break;
    case 'M':
        vt_cursor_reverse_index(vt);
        break;
    case 'c':
        vt_full_reset(vt);
        break;
    default:
        break;
    }
}

void vt_dispatch_escape(struct vt *vt, const struct vt_sequence *sequence)
{
    vt->last_printed = 0;
    if (sequence->intermediate == 0) {
        dispatch_plain(vt, sequence->final);
    } else if (sequence->intermediate == '(' || sequence->intermediate == ')') {
        vt->cursor.line_drawing[sequence->intermediate == ')'] = sequence->final == '0';
    } else if (sequence->intermediate == '#' && sequence->final == '8') {
        vt_edit_fill_for_alignment(vt);
        vt->top = 0;
        vt->bottom = vt->screen.rows - 1;
        vt_cursor_set(vt, 0, 0);
    }
}
