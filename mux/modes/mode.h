/*
 * Modes: whatever takes the keys in a program's stead, such as copy mode, a menu or a prompt. Each
 * kind is an entry in one table, with its own state, keys and drawing.
 */
#pragma once

#include "mux/layout/layout.h"
#include "mux/mux_options.h"

struct mode;
struct ui;

/* Each place holds one mode at a time. The last that has one gets the input. */
enum mode_place {
    MODE_IN_PANE,    /* in one pane's area; it draws on that pane's canvas */
    MODE_ON_PANES,   /* a box on top of the panes; it paints into the frame after them */
    MODE_OVER_PANES, /* in the place of all panes; it draws with curses, on an erased screen */
    MODE_IN_BAR,     /* in the bar's row, with line_paint; it takes the prefix and bound keys too */
};

struct mode_key {
    const char *keys;
    const char *effect;
};

/* `take` and `tend` may close the mode. The members after `release` may be NULL. */
struct mode_kind {
    const char *name;
    enum mode_place place;
    /* Keys and pastes; and on or over the panes, presses of the mouse, counted from its area's
     * corner. */
    void (*take)(struct mode *mode, const struct vt_input *input);
    /* Returns where the cursor belongs. */
    struct tty_cursor (*draw)(struct mode *mode, struct rect area);
    void (*release)(void *state);
    /* Before each frame. */
    void (*tend)(struct mode *mode);
    /* Whether keys that are typed ahead had better wait for a moment. */
    bool (*is_busy)(const struct mode *mode);
    /* The bindings that come before its own keys; or NULL. */
    const char *(*key_table)(const struct mode *mode);
    const struct mode_key *keys; /* for list-keys; ends with a zeroed one */
};

/* Every kind; ends with NULL. */
extern const struct mode_kind *const mode_table[];

struct mode {
    struct list_link link;
    const struct mode_kind *kind;
    struct ui *ui;
    struct pane *pane; /* it closes when that leaves; may be NULL unless it is in a pane */
    void *state;
};

/* How modes run commands, which lie above them. A failure becomes a message. */
struct ui_commands {
    void (*run)(struct ui *ui, const char *line);
    void (*run_words)(struct ui *ui, const struct strings *words);
    char *(*complete)(const char *text);
};

/* What modes and commands work on. */
struct ui {
    struct display *display;
    struct tty *tty; /* the display's */
    struct config *config;
    struct layout *layout;
    const struct mux_options *options;
    struct ui_commands commands;

    struct list modes;
    struct list drops;     /* the uploads under way: see drop.h */
    struct strings typed;  /* at the command prompt, oldest first */
    struct list outputs;   /* of the #() lines in formats */
    int waiting_lines;     /* of commands, which typed keys should not overtake */
    int64_t numbers_until; /* panes show their numbers, and a digit selects one */
};

/* Takes over `state`, and closes the mode that had the place. */
struct mode *mode_open(struct ui *ui, const struct mode_kind *kind, void *state, struct pane *pane);
/* NULL is allowed. */
void mode_close(struct mode *mode);
/* Closes those of a pane, or with NULL all. */
void mode_close_all(struct ui *ui, const struct pane *pane);

/* The mode in a place, or NULL. `pane` counts only for MODE_IN_PANE. */
struct mode *mode_at(const struct ui *ui, enum mode_place place, const struct pane *pane);
/* The state of the mode in that kind's place if it is of that kind; else NULL. */
void *mode_state(const struct ui *ui, const struct mode_kind *kind, const struct pane *pane);
/* The one that gets the input; NULL if the focused pane's program does. */
struct mode *mode_in_front(const struct ui *ui);
void mode_tend_all(struct ui *ui);
