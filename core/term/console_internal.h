/* What console.c and viewer.c share. */
#pragma once

#include "core/base/clock.h"
#include "core/base/list.h"
#include "core/term/console.h"
#include "core/term/detector.h"
#include "core/term/pacer.h"
#include "core/term/sync.h"
#include "core/vt/vt.h"

enum { CONSOLE_WRITERS_MAX = 4096 };

struct writer_record {
    uint64_t writer;
    uint64_t taken; /* the number of its last input */
};

struct console {
    struct vt *vt;
    struct term_status status;
    uint64_t status_version;
    uint64_t picture_version; /* rises when the screen may have changed */

    struct detector *detector;
    bool told_unfocused;
    int64_t held_until; /* by synchronized output; 0 outside it */

    enum sync_tty tty;
    struct buf unread;
    struct buf pauses; /* of uint64_t: the values of `written` at which to pause */
    uint64_t written;
    struct buf writers; /* of struct writer_record, the latest last */

    struct list viewers;
    struct viewer *sizer; /* whose size the terminal has */
    bool sizer_typed;
};

struct viewer {
    struct list_link link;
    struct console *console;
    struct buf *outbox;
    uint64_t writer;
    int columns;
    int rows;
    bool visible;
    bool focused;
    struct vt_colors colors;

    struct sync_sender sender;
    struct pacer pacer;
    uint64_t picture_version;
    uint64_t status_version;
    int64_t hidden_picture_due;
    bool owes_frame; /* even an empty one, to see whether the client is still there */
    bool has_new_input;
    bool has_interrupt;
    int64_t brief_until; /* after Ctrl-C in a flood: frames hold the cursor's row alone */
    uint64_t brief_version;
    bool owes_taken;
    int64_t taken_due;

    uint64_t last_input;     /* its number, */
    uint64_t last_input_end; /* and the value of `written` at which it has gone to the program */
    uint64_t reflected;
    struct sync_echo told;
    bool has_told;

    bool taps;
    bool has_tap_gap;
    struct buf tapped; /* output that it has yet to be sent */

    bool owes_lines;
    uint64_t lines_numbering;
    uint64_t lines_first;
    uint64_t lines_end;
};

void viewer_tap(struct viewer *viewer, const void *bytes, size_t length);
/* Returns when to call it again. */
int64_t viewer_settle(struct viewer *viewer, int64_t now);

/* Makes the terminal take the viewer's size and colours. */
void console_follow(struct console *console, struct viewer *viewer);
/* The same for the newest viewer with a screen but the present one, if there is any. */
void console_follow_another(struct console *console);

uint64_t console_last_taken(const struct console *console, uint64_t writer);
/* Queues the input, which may be NULL, unless its number shows that it is a repeat. */
void console_input(struct console *console, uint64_t writer, uint64_t number,
                   const struct vt_input *input);
