/* Control characters and escape sequences. */
#include "core/vt/cursor.h"
#include "core/vt/dispatch.h"
#include "core/vt/edit.h"
#include "core/vt/margins.h"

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
            vt_cursor_return(vt);
        break;
    case '\r':
        vt_cursor_return(vt);
        break;
    case SHIFT_OUT:
    case SHIFT_IN:
        vt->cursor.charset = byte == SHIFT_OUT;
        break;
    default:
        break;
    }
}

/* DECFI and DECBI: at a margin the region moves instead of the cursor. */
static void index_sideways(struct vt *vt, bool forward)
{
    vt->cursor.x = vt_column(vt);
    if (vt->cursor.x == (forward ? vt->right : vt->left))
        vt_margins_shift_all(vt, vt->left, forward ? -1 : 1);
    else
        vt_cursor_across(vt, forward ? 1 : -1);
}

static enum vt_charset charset_named(char final)
{
    return final == '0' ? VT_LINE_DRAWING : final == 'A' ? VT_BRITISH : VT_ASCII;
}

static void dispatch_plain(struct vt *vt, char final)
{
    switch (final) {
    case '7':
        vt_cursor_save(vt);
        break;
    case '8':
        vt_cursor_restore(vt);
        break;
    case '=':
    case '>':
        vt_set_mode(vt, VT_MODE_APPLICATION_KEYPAD, final == '=');
        break;
    case 'D':
        vt_cursor_index(vt);
        break;
    case 'E':
        vt_cursor_index(vt);
        vt_cursor_return(vt);
        break;
    case 'H':
        vt->tabs[vt_column(vt)] = true;
        break;
    case 'M':
        vt_cursor_reverse_index(vt);
        break;
    case '6':
    case '9':
        index_sideways(vt, final == '9');
        break;
    case 'N':
    case 'O':
        vt->cursor.single_shift = final == 'N' ? 2 : 3;
        break;
    case 'n':
    case 'o':
        vt->cursor.charset = final == 'n' ? 2 : 3;
        break;
    case 'Z':
        vt_dispatch_attributes(vt, &(struct vt_sequence){.final = 'c'});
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
    } else if (sequence->intermediate >= '(' && sequence->intermediate <= '+') {
        vt->cursor.charsets[sequence->intermediate - '('] = charset_named(sequence->final);
    } else if (sequence->intermediate == '#' && sequence->final == '8') {
        vt_edit_fill_for_alignment(vt);
        vt_cursor_reset_margins(vt);
        vt_cursor_set(vt, 0, 0);
    }
}
