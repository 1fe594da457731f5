/* The user's terminal: taking it over, writing frames to it, and giving it back. */
#pragma once

#include "core/task/io.h"
#include "core/vt/screen.h"
#include "mux/tty/abilities.h"
#include "mux/tty/chrome.h"

#include <termios.h>

enum tty_mouse { TTY_MOUSE_OFF, TTY_MOUSE_DRAGS, TTY_MOUSE_MOTION };

struct tty_cursor {
    bool visible;
    int x;
    int y;
    enum vt_cursor_shape shape;
};

struct tty {
    struct abilities abilities;
    struct chrome *chrome;
    int columns;
    int rows;
    struct vt_style looks[TONE_COUNT];
    struct buf frame; /* what is being drawn */

    struct io *input;
    struct io *output;
    struct buf unsent;
    struct termios modes; /* as they were found */
    bool entered;
    bool stalled; /* it would not take the output that gives it back */
    struct tty_cursor cursor;
    enum tty_mouse mouse;
    char *title; /* NULL while the terminal has its own */
};

/* Fails unless the standard streams are a terminal. */
int tty_check(struct error *error);
/* Fails unless the standard streams are a terminal that can show a screen. It writes nothing. */
int tty_open(uv_loop_t *loop, struct tty *tty, struct error *error);
void tty_close(struct tty *tty);

/* Also asks the terminal about itself; the answers arrive as input. */
void tty_enter(struct tty *tty);
/* No other task may be writing. It waits only briefly for a terminal that has stalled. */
void tty_leave(struct task *task, struct tty *tty);
/* After the process was stopped from outside, and a shell may have had the terminal. */
void tty_make_raw(struct tty *tty);
bool tty_has_new_size(const struct tty *tty);
void tty_measure(struct tty *tty);

/* Adds what curses has drawn to the frame. */
void tty_draw_chrome(struct tty *tty);
/* Queues the frame, to be shown all at once. */
void tty_end_frame(struct tty *tty, struct tty_cursor cursor);
/* Writes all that is queued. */
int tty_flush(struct task *task, struct tty *tty, int64_t deadline);

/* These queue their output, and do nothing on a terminal that lacks the feature. */
void tty_set_mouse(struct tty *tty, enum tty_mouse mouse);
void tty_set_clipboard(struct tty *tty, const struct buf *bytes);
void tty_set_title(struct tty *tty, const char *text);
void tty_notify(struct tty *tty, const char *text);
void tty_ring(struct tty *tty);
