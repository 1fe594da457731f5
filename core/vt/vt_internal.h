/*
 * The emulator's state, shared by its stages: parser.c reads bytes; escape.c, csi.c, sgr.c,
 * modes.c, osc.c, palette.c and query.c say what they mean; print.c, cursor.c, edit.c and margins.c
 * carry that out.
 */
#pragma once

#include "core/vt/history.h"
#include "core/vt/parser.h"
#include "core/vt/reports.h"
#include "core/vt/vt.h"

enum { VT_KITTY_STACK = 16, VT_TITLE_STACK = 10, VT_CHARSETS = 4 };

enum vt_charset { VT_ASCII, VT_LINE_DRAWING, VT_BRITISH };

/* All that DECSC saves. */
struct vt_cursor {
    int x; /* equals the width while a wrap is pending */
    int y;
    struct vt_style pen; /* its link is always 0: see `link` below */
    bool at_margin;      /* the pending wrap is at the right margin, not the screen's edge */
    bool protects;       /* what is printed outlasts a selective erase */
    enum vt_charset charsets[VT_CHARSETS];
    int charset;
    int single_shift; /* the charset of the next character alone; or 0 */
    bool origin;      /* only in saved copies */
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
    struct vt_cursor saved[2];    /* by DECSC: on the main screen, and on the alternate one */
    struct vt_cursor main_cursor; /* where it left the main screen, for a rewrap meanwhile */
    uint32_t saved_modes;         /* by XTSAVE */
    int top;                      /* the scroll region, inclusive */
    int bottom;
    int left;
    int right;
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

/* The cursor's column, also while a wrap is pending. */
static inline int vt_column(const struct vt *vt)
{
    if (vt->cursor.x < vt->screen.columns)
        return vt->cursor.x;
    return vt->cursor.at_margin ? vt->right : vt->screen.columns - 1;
}

/* The column before which text wraps. */
static inline int vt_line_end(const struct vt *vt)
{
    return vt->cursor.x <= vt->right ? vt->right + 1 : vt->screen.columns;
}

static inline bool vt_has_side_margins(const struct vt *vt)
{
    return vt->left > 0 || vt->right < vt->screen.columns - 1;
}

static inline bool vt_is_between_side_margins(const struct vt *vt)
{
    return vt_column(vt) >= vt->left && vt_column(vt) <= vt->right;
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
