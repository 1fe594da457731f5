/* What every part of the screen may use: the user's terminal and settings, and ways to reach them.
 */
#pragma once

#include "core/vt/colors.h"
#include "mux/config/config.h"
#include "mux/display/clipboard.h"
#include "mux/display/messages.h"
#include "mux/display/shown.h"
#include "mux/tty/tty.h"

enum display_focus { DISPLAY_FOCUS_UNKNOWN, DISPLAY_FOCUS_IN, DISPLAY_FOCUS_OUT };
enum display_course { DISPLAY_SHOWING, DISPLAY_PAUSING, DISPLAY_LEAVING };

struct display {
    struct config config;
    struct tty tty;
    struct vt_colors colors;
    enum display_focus focus;
    bool bare;       /* one terminal, no bar and no stored layout */
    char *key_table; /* in which the next key is looked up; NULL for the root table */
    struct clipboard clipboard;
    struct shown shown;
    struct messages messages;
    int64_t rung_at;
    uint64_t pending_writes; /* of the mounts */
    uint64_t conflicts;

    struct task_group *jobs;     /* cancelled when the screen ends */
    struct task_group *launches; /* waited for, briefly, when it ends */

    bool stale;        /* the screen may not show the state */
    uint64_t repaints; /* counts the requests to paint every cell again */
    int hurried;       /* how many more frames are drawn without a pause */
    int64_t redraw_at;
    int64_t drawn_at;
    struct condition stirred;
    struct condition drawn;

    enum display_course course;
    struct condition turned; /* the course has changed, or nothing is left to show */
};

/* Asks for a frame, soon or by a time. A frame that changes nothing writes nothing. */
void display_redraw(struct display *display);
void display_redraw_at(struct display *display, int64_t time);
/* Paints every cell again. */
void display_repaint(struct display *display);
/* After input: the answer is drawn as soon as it is there. */
void display_hurry(struct display *display);
/* Waits until a frame is due, which is no more often than is worth it. */
int display_await_frame(struct task *task, struct display *display);
/* Writes the frame that was drawn. */
int display_send_frame(struct task *task, struct display *display);

/* `name` may be NULL. */
void display_set_key_table(struct display *display, const char *name);
void display_ring(struct display *display);
void display_leave(struct display *display);
/* For the shell's job control. */
void display_pause(struct display *display);
