/*
 * Keeping a mirror equal to a screen. A frame holds what changed since the frame before, as
 * sections: a tag, a length and fields. However much was printed, it is at most one screen.
 */
#pragma once

#include "core/term/status.h"
#include "core/vt/damage.h"

enum {
    SYNC_ROWS_BYTES = 1024 * 1024, /* rows past this wait for the next frame */
    SYNC_SECTIONS_MAX = VT_ROWS_MAX + 64,
};

enum sync_section {
    SYNC_SIZE = 1,     /* columns, rows */
    SYNC_SCROLL,       /* top, bottom, signed count */
    SYNC_ROW,          /* its index, its encoding */
    SYNC_STATE,        /* cursor, modes, the history's range and numbering */
    SYNC_TITLE,        /* text */
    SYNC_BELL,         /* nothing */
    SYNC_NOTIFICATION, /* text */
    SYNC_CLIPBOARD,    /* bytes */
    SYNC_STATUS,       /* struct term_status */
    SYNC_ECHO,         /* struct sync_echo */
    SYNC_PALETTE,      /* each colour that the program has changed: its index, 0xRRGGBB */
};

/* How the program's terminal treats what is typed. The values travel between versions. */
enum sync_tty {
    SYNC_TTY_UNKNOWN,
    SYNC_TTY_RAW,    /* the program gets each key, and draws what it likes */
    SYNC_TTY_LINE,   /* the kernel edits and echoes a line */
    SYNC_TTY_HIDDEN, /* the same without echo, as for a password */
};

struct sync_echo {
    uint64_t reflected; /* the viewer's last input that the program had read when it last wrote */
    enum sync_tty tty;
};

/* What one mirror has been sent. */
struct sync_sender {
    struct vt_damage damage;
    struct buf size;
    struct buf state;
    uint64_t palettes;
    uint64_t titles;
    uint64_t bells;
    uint64_t notifications;
    uint64_t clipboards;
};

/* For a mirror with any content. The screen's earlier bells and the like are not repeated. */
void sync_sender_init(struct sync_sender *sender, const struct vt_screen *screen);
void sync_sender_free(struct sync_sender *sender);

bool sync_has_events(const struct sync_sender *sender, const struct vt_screen *screen);

/* These append sections, or nothing if nothing changed. */

/* Size, rows, cursor and modes. False if rows were left for another frame. */
bool sync_put_picture(struct sync_sender *sender, const struct vt_screen *screen,
                      struct buf *frame);
/* Only the cursor's row and the cursor, for a mirror that has the screen's size. */
void sync_put_cursor_row(struct sync_sender *sender, const struct vt_screen *screen,
                         struct buf *frame);
/* Title, bell, notification and clipboard. */
void sync_put_events(struct sync_sender *sender, const struct vt_screen *screen, struct buf *frame);

void sync_put_status(const struct term_status *status, struct buf *frame);
void sync_put_echo(const struct sync_echo *echo, struct buf *frame);
/* Leaves `echo` alone, and is false, if the sections hold none. */
bool sync_find_echo(const void *sections, size_t length, struct sync_echo *echo);

/*
 * Applies sections that may be hostile. False if they are malformed; the mirror is then still a
 * valid screen, but may differ from the sender's.
 */
bool sync_apply(struct vt_screen *mirror, struct term_status *status, const void *sections,
                size_t length);
