/* What the user's terminal can do: from terminfo, the environment and its own answers. */
#pragma once

#include "core/base/buf.h"

#include <stdbool.h>

enum capability {
    CAP_MOVE,
    CAP_ERASE_LINE,
    CAP_ERASE_CELLS,
    CAP_CLEAR,
    CAP_REGION,
    CAP_SCROLL_UP,
    CAP_SCROLL_DOWN,
    CAP_WRAP_ON,
    CAP_WRAP_OFF,
    CAP_CURSOR_HIDE,
    CAP_CURSOR_SHOW,
    CAP_LEAVE_SCREEN,
    CAP_BELL,
    CAP_PLAIN,
    CAP_BOLD,
    CAP_DIM,
    CAP_ITALIC,
    CAP_REVERSE,
    CAP_BLINK,
    CAP_STRIKE,
    CAP_UNDERLINE,
    CAP_FOREGROUND,
    CAP_BACKGROUND,
    CAP_COUNT,
};

struct abilities {
    char *strings[CAP_COUNT]; /* NULL where the terminal lacks one */
    int colors;
    bool utf8;
    bool corner_scrolls; /* writing the very last cell would scroll the screen */
    bool extensions;     /* it takes, or safely ignores, xterm's modes and strings */
    bool true_color;
    bool styled_underlines;
    bool synchronized;
    bool notifications; /* OSC 9 */
};

/* Chooses the process's character set, before curses starts. Returns whether it is UTF-8. */
bool abilities_choose_locale(void);
/* From the terminfo entry that curses has loaded. */
void abilities_load(struct abilities *abilities, const char *term, bool utf8);
void abilities_free(struct abilities *abilities);
/* terminfo under-reports, so the name that a terminal gives itself counts too. */
void abilities_learn_name(struct abilities *abilities, const char *name);

/* These append nothing where the capability is missing. */
void abilities_put(const struct abilities *abilities, enum capability which, struct buf *out);
void abilities_put_with(const struct abilities *abilities, enum capability which, int first,
                        int second, struct buf *out);
void abilities_move(const struct abilities *abilities, int x, int y, struct buf *out);
