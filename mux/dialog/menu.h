/* A list in the panes' place, with a selection and a filter. There is one at a time. */
#pragma once

#include "core/vt/input.h"
#include "mux/draw/line.h"
#include "mux/tty/tty.h"

struct mux;
struct menu;
struct pane;

/* `item` and `number` tell entries apart, so that the selection stays on one as the list changes.
 */
struct menu_entry {
    struct line line;
    char *detail; /* shown whole while it is selected; may be NULL */
    void *item;
    uint64_t number;
    bool unfiltered; /* it is shown whatever the filter */
};

struct menu_kind {
    const char *title;
    const char *hints;
    const char *when_empty;
    bool filters_at_once; /* else typing a filter starts with "/" */
    /* Calls menu_add for each entry. It runs before each frame and each key. */
    void (*fill)(struct mux *mux, struct menu *menu, void *context);
    /* Returns whether the key has a meaning here. `entry` may be NULL, and goes with the menu. */
    bool (*take)(struct mux *mux, const struct menu_entry *entry, uint32_t chord);
    void (*release)(void *context); /* may be NULL */
};

/* If it is about a pane, it closes with that. */
void menu_open(struct mux *mux, const struct menu_kind *kind, void *context, struct pane *about);
void menu_close(struct mux *mux);
void menu_forget_pane(struct mux *mux, const struct pane *pane);
/* Takes over the entry's line and detail. */
void menu_add(struct menu *menu, struct menu_entry entry);
void menu_select(struct mux *mux, void *item, uint64_t number);
NEVER_NULL const char *menu_filter(struct mux *mux);

/* Keys, pastes and the mouse. */
void menu_take(struct mux *mux, const struct vt_input *input);
struct tty_cursor menu_draw(struct mux *mux);
