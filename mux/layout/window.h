/* Windows, the panes in them, and the focus. */
#pragma once

#include "mux/layout/pane.h"
#include "mux/layout/tile.h"

enum { WINDOW_NUMBER_MAX = 9999, WINDOW_NAME_MAX = 256 };

struct window {
    struct list_link link;
    struct layout *layout;
    uint64_t key; /* the same in every screen of the session */
    int number;
    char *name; /* NULL: named after its focused pane */
    struct tile *root;
    struct pane *focused;
    bool zoomed;
    bool synchronized; /* what is typed goes to all its panes */
    bool has_activity; /* output since it was last shown, with monitor-activity */
    enum tile_preset next_preset;
    uint64_t visit;
};

enum placement_kind { PLACE_IN_NEW_WINDOW, PLACE_SPLITTING_PANE, PLACE_SPLITTING_WINDOW };

/* Where a new pane goes: by default into a window of its own. */
struct placement {
    enum placement_kind kind;
    bool stacked;
    bool before;
    int size;         /* 0: half */
    bool keeps_focus; /* it stays where it is */
};

/* Takes over a tree that has panes. It gets the lowest free number unless `number` is free. */
struct window *window_new(struct layout *layout, struct tile *root, int number);
/* Fails if the pane to be split is too small. */
int window_check_split(const struct layout *layout, const struct placement *placement,
                       struct error *error);
/* Adds a pane that is in no window. */
void window_add(struct pane *pane, const struct placement *placement);
/* pane_open and both of the above. */
int window_open_pane(struct layout *layout, const struct pane_request *request,
                     const struct placement *placement, struct error *error);
/* Goes to the pane that shows a terminal, or opens one. For a split it moves that pane here. */
int window_show_terminal(struct layout *layout, struct sandbox *sandbox,
                         const struct term_status *status, const struct placement *placement,
                         struct error *error);
/* Takes a pane out of its window, which goes with its last one. */
void window_remove(struct pane *pane);
/* Leaves their panes in no window. */
void window_free_all(struct layout *layout);

void window_select(struct window *window);
/* Also selects its window. */
void window_focus(struct pane *pane);
/* Exchanges the places of two panes. */
void window_swap_panes(struct pane *first, struct pane *second);
void window_renumber(struct window *window, int number);
/* Moves windows up until `number` is free. */
void window_free_number(struct layout *layout, int number);
/* Numbers them from base-index on, without gaps. */
void window_renumber_all(struct layout *layout);
/* Types into a pane, and into those that are synchronized with it. */
void window_send(struct pane *pane, const struct vt_input *input);
void window_rename(struct window *window, const char *name);
/* After any change to windows, focus or size: gives every pane its area. */
void window_arrange(struct layout *layout);

struct window *window_numbered(const struct layout *layout, int number);
/* The window, and a window's pane, that had the focus before; or NULL. */
struct window *window_last(const struct layout *layout);
struct pane *window_last_pane(const struct window *window);
void window_append_name(const struct window *window, struct buf *out);
/* From pane-base-index on. */
int window_pane_number(const struct pane *pane);
bool window_is_waiting(const struct window *window);
