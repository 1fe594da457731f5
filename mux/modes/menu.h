/* A list in the panes' place, with a selection and a filter. There is one at a time. */
#pragma once

#include "mux/modes/mode.h"
#include "mux/tty/line.h"

struct menu;

extern const struct mode_kind menu_mode;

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
    void (*fill)(struct ui *ui, struct menu *menu, void *context);
    /* Returns whether the key has a meaning here. `entry` may be NULL, and goes with the menu. */
    bool (*take)(struct ui *ui, const struct menu_entry *entry, uint32_t chord);
    void (*release)(void *context); /* may be NULL */
    /* May be NULL. At most `rows` of text, to free, to show in the place of the entry's detail. */
    char *(*preview)(struct ui *ui, const struct menu_entry *entry, int rows);
};

/* If it is about a pane, it closes with that. */
void menu_open(struct ui *ui, const struct menu_kind *kind, void *context, struct pane *about);
/* Closes whatever is in the panes' place. */
void menu_close(struct ui *ui);
/* Takes over the entry's line and detail. */
void menu_add(struct menu *menu, struct menu_entry entry);
void menu_select(struct ui *ui, void *item, uint64_t number);
NEVER_NULL const char *menu_filter(struct ui *ui);
