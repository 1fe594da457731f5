#include "core/term/protocol.h"
#include "core/term/sync.h"
#include "core/vt/row_codec.h"

void sync_sender_init(struct sync_sender *sender, const struct vt_screen *screen)
{
    *sender = (struct sync_sender){
        .titles = UINT64_MAX,
        .bells = screen->bells,
        .notifications = screen->notification.count,
        .clipboards = screen->clipboard.count,
    };
}

void sync_sender_free(struct sync_sender *sender)
{
    vt_damage_free(&sender->damage);
    buf_free(&sender->size);
    buf_free(&sender->state);
}

/* Empties `fields` for the next section. */
static void put_section(struct buf *frame, enum sync_section tag, struct buf *fields)
{
    pack_number(frame, tag);
    pack_bytes(frame, fields->data, fields->length);
    buf_truncate(fields, 0);
}

static void put_if_changed(struct buf *frame, enum sync_section tag, struct buf *fields,
                           struct buf *sent)
{
    if (fields->length == sent->length && memcmp(fields->data, sent->data, sent->length) == 0) {
        buf_truncate(fields, 0);
        return;
    }
    buf_truncate(sent, 0);
    buf_append(sent, fields->data, fields->length);
    put_section(frame, tag, fields);
}

static void put_row(struct sync_sender *sender, const struct vt_screen *screen, int y,
                    struct buf *frame, struct buf *fields)
{
    if (vt_damage_take_row(&sender->damage, screen, y)) {
        pack_number(fields, (uint64_t)y);
        vt_row_encode(screen->lines[y], fields);
        put_section(frame, SYNC_ROW, fields);
    }
}

static bool put_rows(struct sync_sender *sender, const struct vt_screen *screen, struct buf *frame,
                     struct buf *fields)
{
    struct vt_scroll scroll;
    if (vt_damage_take_scroll(&sender->damage, screen, &scroll)) {
        pack_number(fields, (uint64_t)scroll.top);
        pack_number(fields, (uint64_t)scroll.bottom);
        pack_signed(fields, scroll.count);
        put_section(frame, SYNC_SCROLL, fields);
    }
    size_t limit = frame->length + SYNC_ROWS_BYTES;
    for (int y = 0; y < screen->rows; y++) {
        if (frame->length > limit)
            return false;
        put_row(sender, screen, y, frame, fields);
    }
    return true;
}

static void put_palette(struct sync_sender *sender, const struct vt_palette *palette,
                        struct buf *frame, struct buf *fields)
{
    if (sender->palettes == palette->changes)
        return;
    sender->palettes = palette->changes;
    for (size_t i = 0; i < VT_PALETTE_SIZE; i++) {
        if (palette->colors[i]) {
            pack_number(fields, i);
            pack_number(fields, palette->colors[i] & ~(uint32_t)VT_COLOR_RGB);
        }
    }
    put_section(frame, SYNC_PALETTE, fields);
}

static void pack_state(struct buf *fields, const struct vt_screen *screen)
{
    pack_number(fields, (uint64_t)screen->cursor_column);
    pack_number(fields, (uint64_t)screen->cursor_row);
    pack_number(fields, screen->cursor_shape);
    pack_number(fields, screen->modes.flags);
    pack_number(fields, screen->modes.kitty);
    pack_number(fields, screen->modes.modify_other_keys);
    pack_number(fields, screen->history_first);
    pack_number(fields, screen->history_end - screen->history_first);
    pack_number(fields, screen->numbering);
}

bool sync_put_picture(struct sync_sender *sender, const struct vt_screen *screen, struct buf *frame)
{
    struct buf fields = {0};
    pack_number(&fields, (uint64_t)screen->columns);
    pack_number(&fields, (uint64_t)screen->rows);
    put_if_changed(frame, SYNC_SIZE, &fields, &sender->size);
    bool whole = put_rows(sender, screen, frame, &fields);
    put_palette(sender, &screen->palette, frame, &fields);
    pack_state(&fields, screen);
    put_if_changed(frame, SYNC_STATE, &fields, &sender->state);
    buf_free(&fields);
    return whole;
}

void sync_put_cursor_row(struct sync_sender *sender, const struct vt_screen *screen,
                         struct buf *frame)
{
    if (sender->damage.rows != screen->rows || sender->damage.columns != screen->columns)
        return;
    struct buf fields = {0};
    put_row(sender, screen, screen->cursor_row, frame, &fields);
    pack_state(&fields, screen);
    put_if_changed(frame, SYNC_STATE, &fields, &sender->state);
    buf_free(&fields);
}

static void put_event(struct buf *frame, enum sync_section tag, const struct vt_event *event,
                      uint64_t *sent)
{
    if (*sent == event->count)
        return;
    *sent = event->count;
    pack_number(frame, tag);
    pack_bytes(frame, event->text.data, event->text.length);
}

bool sync_has_events(const struct sync_sender *sender, const struct vt_screen *screen)
{
    return sender->titles != screen->title.count || sender->bells != screen->bells ||
           sender->notifications != screen->notification.count ||
           sender->clipboards != screen->clipboard.count;
}

void sync_put_events(struct sync_sender *sender, const struct vt_screen *screen, struct buf *frame)
{
    put_event(frame, SYNC_TITLE, &screen->title, &sender->titles);
    put_event(frame, SYNC_BELL, &(struct vt_event){.count = screen->bells}, &sender->bells);
    put_event(frame, SYNC_NOTIFICATION, &screen->notification, &sender->notifications);
    put_event(frame, SYNC_CLIPBOARD, &screen->clipboard, &sender->clipboards);
}

void sync_put_status(const struct term_status *status, struct buf *frame)
{
    struct buf fields = {0};
    term_pack_status(&fields, status);
    put_section(frame, SYNC_STATUS, &fields);
    buf_free(&fields);
}

void sync_put_echo(const struct sync_echo *echo, struct buf *frame)
{
    struct buf fields = {0};
    pack_number(&fields, echo->reflected);
    pack_number(&fields, echo->tty);
    put_section(frame, SYNC_ECHO, &fields);
    buf_free(&fields);
}
