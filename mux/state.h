/* One running screen. The parts of mux/ share this; others see only mux.h. */
#pragma once

#include "core/vt/colors.h"
#include "mux/config.h"
#include "mux/desktop/clipboard.h"
#include "mux/draw/frame.h"
#include "mux/input/keys.h"
#include "mux/input/mouse.h"
#include "mux/landing.h"
#include "mux/layout/store.h"
#include "mux/messages.h"
#include "mux/mux.h"
#include "mux/tty/tty.h"

struct mux {
    struct client *client;
    struct mux_options options;
    struct config config;
    struct tty tty;
    struct signals *signals;
    struct vt_colors colors;
    struct task_group *jobs;    /* cancelled when the screen ends */
    struct task_group *errands; /* waited for, briefly, when it ends */

    struct list sources;
    struct list panes;
    struct list windows;    /* by number */
    struct window *current; /* NULL while there is none */
    uint64_t visits;        /* orders windows and panes by their last use */

    struct landing landing;
    struct store store;
    struct map *announced; /* the waits that need no further notice */

    struct keys keys;
    struct mouse mouse;
    struct clipboard clipboard;
    struct menu *menu;
    struct prompt *prompt;
    struct strings commands; /* typed at the prompt, oldest first */
    struct messages messages;
    struct frame frame;
    uint64_t pending_writes;
    uint64_t conflicts;

    bool stale; /* the screen may not show the state */
    int64_t redraw_at;
    struct condition stirred;

    bool leaving;
    bool pausing; /* for the shell's job control */
    int status;
    struct strings *farewell; /* takes the messages once the screen is down */
    struct condition turned;  /* `leaving`, `pausing`, or nothing is left to show */
};

/* Asks for a frame, soon or by a time. A frame that changes nothing writes nothing. */
void mux_redraw(struct mux *mux);
void mux_redraw_at(struct mux *mux, int64_t time);
void mux_leave(struct mux *mux);
void mux_pause(struct mux *mux);
/* The focused pane of the current window; or NULL. */
struct pane *mux_pane(const struct mux *mux);
