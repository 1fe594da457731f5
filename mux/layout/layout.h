/* What a screen holds: its windows and panes, and the sandboxes that it follows. */
#pragma once

#include "client/terminals/notice.h"
#include "mux/display/display.h"
#include "mux/layout/offer.h"
#include "mux/layout/store.h"
#include "mux/layout/window.h"

struct layout {
    struct display *display;
    struct client *client;

    struct list sources;
    struct list panes;
    struct list shelf;      /* panes outside the session: a popup's, or those kept for another */
    struct list windows;    /* by number */
    struct window *current; /* NULL while there is none */
    uint64_t visits;        /* orders windows and panes by their last use */
    bool covered;           /* a view is in the panes' place */
    struct pane *attending; /* the pane that was told that it has the focus */

    struct store store;
    struct notice_log announced;
    struct offer offer;
    struct list tunnels; /* see browse.h */

    /* Called before a pane leaves its window or the screen, for those who point to it. */
    void (*pane_leaves)(void *context, struct pane *pane);
    void *context;
    /* As in mux_options. */
    char *(*mounted_at)(struct task *task, const struct sandbox *sandbox);
};

/* The focused pane of the current window; or NULL. */
struct pane *layout_pane(const struct layout *layout);
/* Tells the panes that gain and lose the focus. */
void layout_follow_focus(struct layout *layout);
void layout_forget_pane(struct layout *layout, struct pane *pane);
bool layout_has_bar(const struct layout *layout);
/* Where the bar is, or where a prompt or a message borrows a row. */
int layout_bar_row(const struct layout *layout);
/* All rows but that one. */
struct rect layout_view_area(const struct layout *layout);
/* What a window's tiles are laid over. */
struct rect layout_tile_area(const struct layout *layout);
/* One of BORDER_STATUS_: on which side of each pane its border is labelled. */
int layout_border_status(const struct layout *layout);
/* Clears the screen and draws it all again, at its present size. */
void layout_start_over(struct layout *layout);
