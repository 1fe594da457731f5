/* What the files of copy mode share. */
#pragma once

#include "mux/modes/copy/copy.h"
#include "mux/modes/copy/logical_line.h"

/* A few bytes of history can stand for a long row, so its own limit does not bound a copy. */
enum { SELECTION_BYTES_MAX = 16 * 1024 * 1024 };

enum selection_shape { SELECT_NOTHING, SELECT_RUN, SELECT_LINES, SELECT_BLOCK };

struct selection {
    enum selection_shape shape;
    struct spot anchor;
    bool excludes_end; /* as in emacs */
};

struct search {
    char *text; /* NULL before the first */
    char *earlier_text;
    bool backward;
    bool failed;
    struct spot start; /* the cursor and the view when the prompt opened */
    uint64_t start_top;

    bool running;
    bool runs_backward;
    bool came_round;
    struct spot from;
    uint64_t line; /* to look at next */
};

struct copy {
    struct ui *ui;
    struct pane *pane;
    struct scrollback *scrollback;
    uint64_t top;
    struct spot cursor;
    struct selection selection;
    struct search search;
    bool ends_at_bottom;
    bool stays;             /* after the copy that is being made */
    struct shell_line pipe; /* which gets that copy too, unless its text is NULL */
    bool finishing;         /* it waits for the selected lines to arrive */
    int count;              /* typed before a key, as in vi */
    uint32_t jump;          /* f, F, t or T, while its character is awaited */
};

/* A key as emacs has it where the two clash. */
void copy_take_chord(struct copy *copy, uint32_t chord);
void copy_leave(struct copy *copy);
/* Keeps the cursor on the text, and the view on the cursor. */
void copy_follow_cursor(struct copy *copy);

enum motion {
    MOTION_LEFT,
    MOTION_RIGHT,
    MOTION_UP,
    MOTION_DOWN,
    MOTION_LINE_START,
    MOTION_INDENT,
    MOTION_LAST_CHARACTER,
    MOTION_LINE_END,
    MOTION_WORD,
    MOTION_WORD_BACK,
    MOTION_WORD_LAST,
    MOTION_WORD_END,
    MOTION_BIG_WORD,
    MOTION_BIG_WORD_BACK,
    MOTION_BIG_WORD_LAST,
    MOTION_PARAGRAPH,
    MOTION_PARAGRAPH_BACK,
    MOTION_VIEW_TOP,
    MOTION_VIEW_MIDDLE,
    MOTION_VIEW_BOTTOM,
    MOTION_OLDEST,
    MOTION_NEWEST,
};

void motion_apply(struct copy *copy, enum motion motion);
/* To a character in the cursor's row, or to just short of it. */
void motion_jump(struct copy *copy, uint32_t code, bool forward, bool short_of);
/* The ends of the run without spaces around the cursor. */
void motion_find_word(struct copy *copy, struct spot *first, struct spot *last);

/* The selected columns of a line run from `*start` up to `*end`. False if there are none. */
bool selection_on_line(const struct copy *copy, uint64_t line, int *start, int *end);
/* False while some of it is still being fetched. */
bool selection_append_text(struct copy *copy, struct buf *text);

void search_ask(struct copy *copy, bool backward);
/* Goes to the next match of the last search. */
void search_on(struct copy *copy, bool backward);
/* Does a share of the work, so that a long history keeps no key waiting. */
void search_continue(struct copy *copy);
