/*
 * The emulator's state, shared by its stages: parser.c reads bytes; escape.c, csi.c, sgr.c,
 * modes.c, osc.c and query.c say what they mean; print.c, cursor.c and edit.c carry that out.
 */
#pragma once

#include "core/vt/history.h"
#include "core/vt/parser.h"
#include "core/vt/reports.h"
#include "core/vt/vt.h"

enum { VT_KITTY_STACK = 16, VT_TITLE_STACK = 10, VT_CHARSETS = 2 };

/* All that DECSC saves. */
struct vt_cursor {
    int x; /* equals the width while a wrap is pending */
    int y;
    struct vt_style pen; /* its link is always 0: see `link` below */
    bool line_drawing[VT_CHARSETS];
    int charset;
    bool origin; /* only in saved copies */
};

struct vt_kitty_stack {
    uint8_t flags[VT_KITTY_STACK];
    int depth;
};

struct vt {
    struct vt_screen screen;
    struct vt_screen hidden; /* only its rows count: those of the main or the alternate screen */
    struct vt_history *history;
    uint64_t history_limit;

    struct vt_cursor cursor;
    struct vt_cursor saved;      /* by DECSC */
    struct vt_cursor main_saved; /* on the way to the alternate screen */
    bool main_was_saved;
    int top; /* the scroll region, inclusive */
    int bottom;
    bool tabs[VT_COLUMNS_MAX];
    uint32_t last_printed; /* for REP; 0 once anything else came */
    struct buf link;       /* the open hyperlink's address */

    struct vt_kitty_stack kitty[2]; /* main, alternate */
    struct buf titles[VT_TITLE_STACK];
    int title_count;
    struct buf notification_parts;
    bool notification_has_body;
    struct vt_reports reports;
    struct vt_colors colors;

    struct vt_parser parser;
    struct buf replies;
    bool frame_ended;
};

static inline bool vt_has_mode(const struct vt *vt, uint32_t mode)
{
    return (vt->screen.modes.flags & mode) != 0;
}

static inline void vt_set_mode(struct vt *vt, uint32_t mode, bool on)
{
    vt->screen.modes.flags = on ? vt->screen.modes.flags | mode : vt->screen.modes.flags & ~mode;
}

/* The row, marked as changed. */
static inline struct vt_row *vt_change_row(struct vt *vt, int y)
{
    struct vt_row *row = vt->screen.lines[y];
    row->stamp = ++vt->screen.last_stamp;
    return row;
}

/* Copies the cursor and the history's range to the screen, for its readers. */
void vt_publish(struct vt *vt);
