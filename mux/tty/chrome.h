/*
 * Views in the panes' place, drawn by curses. It writes to memory, so that its output joins the
 * panes' in one frame and a stalled terminal blocks nothing. It takes the panes' cells for blanks
 * and may erase them: repaint the panes after changing a row that they share.
 */
#pragma once

#include "core/base/buf.h"
#include "core/base/error.h"
#include "core/base/strings.h"
#include "core/vt/cell.h"

#include <stdbool.h>

struct chrome;

enum tone {
    TONE_PLAIN,
    TONE_FAINT,
    TONE_STRONG,
    TONE_GOOD,
    TONE_NOTABLE,
    TONE_BAD,
    TONE_SELECTED,
    TONE_BAR,
    TONE_BAR_CURRENT,
    TONE_BAR_NOTABLE,
    TONE_BAR_BAD,
    TONE_MESSAGE,
    TONE_BORDER,
    TONE_BORDER_FOCUSED,
    TONE_MARKED, /* in a pane: a selection, a label or a notice */
    TONE_OWN,    /* the span has a style of its own */
    TONE_COUNT,
};

int chrome_open(const char *term, struct chrome **chrome, struct error *error);
void chrome_close(struct chrome *chrome);
void chrome_resize(struct chrome *chrome, int columns, int rows);
/* The next flush clears the screen and draws everything. */
void chrome_forget(struct chrome *chrome);
/*
 * Appends what brings the terminal up to date, with the cursor at the start of the last row before
 * and after. The first flush takes the terminal over.
 */
void chrome_flush(struct chrome *chrome, struct buf *out);
/* Appends what gives the terminal back, until the next flush. */
void chrome_leave(struct chrome *chrome, struct buf *out);

void chrome_erase(struct chrome *chrome);

/* Draws whatever can be shown of any text, up to column `end`. Returns the column after it. */
int chrome_text(struct chrome *chrome, int x, int y, int end, enum tone tone, const char *text);
/* How a tone looks, for what is drawn without curses. */
struct vt_style chrome_look(const struct chrome *chrome, enum tone tone);

/* The columns that chrome_text takes for the first `size` bytes. */
int chrome_width(const char *text, size_t size);
/* Adds at most `most` rows of `width` columns, broken after words and at line feeds. */
void chrome_wrap(const char *text, int width, int most, struct strings *rows);
