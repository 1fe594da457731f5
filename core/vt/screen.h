/* What a terminal shows. The emulator keeps one and so does each mirror of it; others only read. */
#pragma once

#include "core/vt/row.h"

/* Numbered as in DECSCUSR. */
enum vt_cursor_shape {
    VT_CURSOR_DEFAULT,
    VT_CURSOR_BLINKING_BLOCK,
    VT_CURSOR_BLOCK,
    VT_CURSOR_BLINKING_UNDERLINE,
    VT_CURSOR_UNDERLINE,
    VT_CURSOR_BLINKING_BAR,
    VT_CURSOR_BAR,
};

/* The values travel between versions: add, never renumber. */
enum vt_mode {
    VT_MODE_CURSOR_VISIBLE = 1 << 0,
    VT_MODE_ALTERNATE_SCREEN = 1 << 1,
    VT_MODE_REVERSE_VIDEO = 1 << 2, /* the default colours are swapped */
    VT_MODE_APPLICATION_CURSOR = 1 << 3,
    VT_MODE_APPLICATION_KEYPAD = 1 << 4,
    VT_MODE_BRACKETED_PASTE = 1 << 5,
    VT_MODE_FOCUS = 1 << 6,
    VT_MODE_MOUSE_CLICKS = 1 << 7,
    VT_MODE_MOUSE_DRAGS = 1 << 8,
    VT_MODE_MOUSE_MOTION = 1 << 9,
    VT_MODE_MOUSE_SGR = 1 << 10,
    VT_MODE_MOUSE_UTF8 = 1 << 11,
    VT_MODE_AUTOWRAP = 1 << 12,
    VT_MODE_ORIGIN = 1 << 13,
    VT_MODE_INSERT = 1 << 14,
    VT_MODE_NEWLINE = 1 << 15,
    VT_MODE_SYNCHRONIZED = 1 << 16,
    VT_MODE_SIDE_MARGINS = 1 << 17, /* they may be set */

    /* At most one of these is set: the program wants the mouse. */
    VT_MODE_MOUSE = VT_MODE_MOUSE_CLICKS | VT_MODE_MOUSE_DRAGS | VT_MODE_MOUSE_MOTION,
};

/* The kitty keyboard protocol's flags. */
enum vt_kitty_flag {
    VT_KITTY_DISAMBIGUATE = 1 << 0,
    VT_KITTY_EVENT_TYPES = 1 << 1,
    VT_KITTY_ALTERNATE_KEYS = 1 << 2,
    VT_KITTY_ALL_KEYS = 1 << 3,
    VT_KITTY_TEXT = 1 << 4,
};

struct vt_modes {
    uint32_t flags;            /* enum vt_mode */
    uint8_t kitty;             /* enum vt_kitty_flag */
    uint8_t modify_other_keys; /* 0, 1 or 2 */
};

/* Something that happens rather than stays. A reader remembers the count that it has acted on. */
struct vt_event {
    uint64_t count;
    struct buf text; /* of the latest */
};

/* After the palette's 256. */
enum { VT_PALETTE_FOREGROUND = 256, VT_PALETTE_BACKGROUND, VT_PALETTE_CURSOR, VT_PALETTE_SIZE };

/* The colours that a program has changed. */
struct vt_palette {
    uint64_t changes;
    uint32_t colors[VT_PALETTE_SIZE]; /* each VT_COLOR_RGB | 0xRRGGBB, or 0 */
};

struct vt_screen {
    int columns;
    int rows;
    struct vt_row **lines; /* `rows` of them, none longer than `columns` */

    int cursor_column; /* always on the screen */
    int cursor_row;
    enum vt_cursor_shape cursor_shape;
    struct vt_modes modes;

    /*
     * Lines are numbered for good: history has those from history_first up to history_end, and
     * the top row is line history_end. A resize renumbers them and changes `numbering`.
     */
    uint64_t history_first;
    uint64_t history_end;
    uint64_t numbering;

    struct vt_palette palette;
    uint64_t bells;
    struct vt_event title;        /* printable */
    struct vt_event notification; /* printable; OSC 9, 99 and 777 */
    struct vt_event clipboard;    /* any bytes; OSC 52 */

    uint64_t last_stamp;
};

/* For the screen's owner. Sizes are clamped to the limits, and new rows are empty. */
void vt_screen_init(struct vt_screen *screen, int columns, int rows);
void vt_screen_free(struct vt_screen *screen);
void vt_screen_set_size(struct vt_screen *screen, int columns, int rows);
void vt_screen_clamp_size(int *columns, int *rows);

/*
 * Moves the rows from `top` to `bottom` inclusive up by `count`, or down if it is negative. The
 * rows that leave at one end come back, unchanged, at the other.
 */
void vt_screen_rotate(struct vt_screen *screen, int top, int bottom, int count);
