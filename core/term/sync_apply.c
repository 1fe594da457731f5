#include "core/term/protocol.h"
#include "core/term/sync.h"
#include "core/vt/row_codec.h"
#include "core/vt/unicode.h"

/* Far from overflow in any sum of line numbers. */
#define LINE_NUMBER_MAX (UINT64_MAX / 8)

static bool apply_size(struct vt_screen *mirror, struct unpack *in)
{
    int columns = (int)unpack_at_most(in, VT_COLUMNS_MAX);
    int rows = (int)unpack_at_most(in, VT_ROWS_MAX);
    if (!in->failed)
        vt_screen_set_size(mirror, columns, rows);
    return !in->failed;
}

static bool apply_scroll(struct vt_screen *mirror, struct unpack *in)
{
    int top = (int)unpack_at_most(in, (uint64_t)mirror->rows - 1);
    int bottom = (int)unpack_at_most(in, (uint64_t)mirror->rows - 1);
    int64_t count = unpack_signed(in);
    if (in->failed || top >= bottom || count > bottom - top || count < top - bottom)
        return false;
    vt_screen_rotate(mirror, top, bottom, (int)count);
    return true;
}

static bool apply_row(struct vt_screen *mirror, struct unpack *in)
{
    uint64_t y = unpack_at_most(in, (uint64_t)mirror->rows - 1);
    if (in->failed)
        return false;
    struct vt_row *row = mirror->lines[y];
    bool valid = vt_row_decode(row, in->at, in->left, mirror->columns);
    row->stamp = row->length > 0 || row->wrapped ? ++mirror->last_stamp : 0;
    return valid;
}

static bool apply_state(struct vt_screen *mirror, struct unpack *in)
{
    mirror->cursor_column = (int)unpack_at_most(in, (uint64_t)mirror->columns - 1);
    mirror->cursor_row = (int)unpack_at_most(in, (uint64_t)mirror->rows - 1);
    mirror->cursor_shape = (enum vt_cursor_shape)unpack_at_most(in, VT_CURSOR_BAR);
    mirror->modes.flags = (uint32_t)unpack_number(in);
    mirror->modes.kitty = (uint8_t)unpack_number(in);
    mirror->modes.modify_other_keys = (uint8_t)unpack_at_most(in, 2);
    mirror->history_first = unpack_at_most(in, LINE_NUMBER_MAX);
    mirror->history_end = mirror->history_first + unpack_at_most(in, VT_HISTORY_BYTES_MAX);
    mirror->numbering = unpack_number(in);
    return !in->failed;
}

static bool apply_palette(struct vt_palette *palette, struct unpack *in)
{
    *palette = (struct vt_palette){.changes = palette->changes + 1};
    while (in->left > 0 && !in->failed) {
        const uint64_t index = unpack_at_most(in, VT_PALETTE_SIZE - 1);
        palette->colors[index] = VT_COLOR_RGB | (uint32_t)unpack_at_most(in, VT_COLOR_RGB - 1);
    }
    return !in->failed;
}

static bool apply_text(struct vt_event *event, const struct unpack *in)
{
    buf_truncate(&event->text, 0);
    vt_append_shown(&event->text, (const char *)in->at, in->left, VT_TEXT_MAX);
    buf_text(&event->text);
    event->count++;
    return true;
}

static bool apply_clipboard(struct vt_event *event, const struct unpack *in)
{
    if (in->left > VT_CLIPBOARD_MAX)
        return false;
    buf_free(&event->text);
    buf_append(&event->text, in->at, in->left);
    event->count++;
    return true;
}

static bool apply_status(struct term_status *status, struct unpack *in)
{
    struct term_status told;
    term_unpack_status(in, &told);
    if (!in->failed)
        *status = told;
    return !in->failed;
}

static bool apply_section(struct vt_screen *mirror, struct term_status *status, uint64_t tag,
                          struct unpack *in)
{
    switch (tag) {
    case SYNC_SIZE:
        return apply_size(mirror, in);
    case SYNC_SCROLL:
        return apply_scroll(mirror, in);
    case SYNC_ROW:
        return apply_row(mirror, in);
    case SYNC_STATE:
        return apply_state(mirror, in);
    case SYNC_TITLE:
        return apply_text(&mirror->title, in);
    case SYNC_BELL:
        mirror->bells++;
        return true;
    case SYNC_NOTIFICATION:
        return apply_text(&mirror->notification, in);
    case SYNC_CLIPBOARD:
        return apply_clipboard(&mirror->clipboard, in);
    case SYNC_PALETTE:
        return apply_palette(&mirror->palette, in);
    case SYNC_STATUS:
        return apply_status(status, in);
    default:
        return true;
    }
}

bool sync_apply(struct vt_screen *mirror, struct term_status *status, const void *sections,
                size_t length)
{
    struct unpack in = unpack_start(sections, length);
    for (int count = 0; in.left > 0; count++) {
        uint64_t tag = unpack_number(&in);
        size_t size = 0;
        const uint8_t *bytes = unpack_bytes(&in, &size);
        struct unpack fields = unpack_start(bytes, size);
        /* Resizing again and again would cost much for few bytes. */
        bool misplaced = count == SYNC_SECTIONS_MAX || (tag == SYNC_SIZE && count > 0);
        if (in.failed || misplaced || !apply_section(mirror, status, tag, &fields))
            return false;
    }
    return true;
}

bool sync_find_echo(const void *sections, size_t length, struct sync_echo *echo)
{
    for (struct unpack in = unpack_start(sections, length); in.left > 0 && !in.failed;) {
        const uint64_t tag = unpack_number(&in);
        size_t size = 0;
        const uint8_t *bytes = unpack_bytes(&in, &size);
        if (tag != SYNC_ECHO)
            continue;
        struct unpack fields = unpack_start(bytes, size);
        echo->reflected = unpack_number(&fields);
        const uint64_t tty = unpack_number(&fields);
        echo->tty = tty <= SYNC_TTY_HIDDEN ? (enum sync_tty)tty : SYNC_TTY_UNKNOWN;
        return true;
    }
    return false;
}
