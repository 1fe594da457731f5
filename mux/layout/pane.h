/* One terminal on the screen. */
#pragma once

#include "client/terminals/terminal.h"
#include "mux/tty/canvas.h"

struct layout;

enum { PANE_LIMIT = 256 };

struct pane {
    struct list_link link;
    struct layout *layout;
    struct window *window;
    uint64_t key;            /* the same in every screen of the session */
    struct sandbox *sandbox; /* also of a pane on the laptop: the one that it was opened for */
    bool on_laptop;
    char *start;       /* the directory that was asked for; or NULL */
    char *mount;       /* on the laptop: where its sandbox is mounted; or NULL */
    char *shelved_for; /* while it is on the shelf: the name of its session, or "" */
    struct pipe *pipe; /* for pipe-pane; or NULL */
    struct terminal *terminal;
    struct condition changed;

    struct rect area; /* empty while it is hidden */
    struct canvas canvas;
    uint64_t visit;
    int64_t resized_at;

    bool restored;             /* from the stored layout, and not yet seen alive */
    bool introduced;           /* the user was told that it is temporary */
    bool doomed;               /* it has left the screen, and its program is being ended */
    enum terminal_state state; /* when last tended, */
    int64_t state_since;       /* and since when */
    int64_t typed_at;          /* 0: never */
    bool is_mid_line;          /* the last key was not Enter */
    uint64_t stamp;            /* of its screen, when last tended */
    uint64_t bells;
    uint64_t clipboards;
    uint64_t shown_stamp; /* see shown_add_screen */
};

struct pane_request {
    struct sandbox *sandbox;
    enum terminal_opening opening;
    const char *name;
    uint64_t id;
    bool wakes;
    const char *const *command;
    const char *directory;        /* in the sandbox; NULL for its root */
    bool on_laptop;               /* it starts where `directory` lies under the mount, */
    const char *laptop_directory; /* or here, unless this is NULL */
};

/* ENOSPC at PANE_LIMIT. The caller puts the new pane in a window at once. */
int pane_open(struct layout *layout, const struct pane_request *request, struct pane **pane,
              struct error *error);
/* Takes it off the screen; its program goes on unless `kills`. Do not use it afterwards. */
void pane_close(struct pane *pane, bool kills);
/* For the screen's end, once the windows are gone. */
void pane_release(struct pane *pane);

/* Keeps a pane that is in no window for a session, or with "" for a mode. NULL brings it back. */
void pane_shelve(struct pane *pane, const char *session);
/* Whether no other screen can show its terminal: it ends with this one, or is still being made. */
bool pane_is_private(const struct pane *pane);

/* Where its program is: a path in the sandbox, or on the laptop for a pane there. */
const char *pane_directory(const struct pane *pane);
/* The same as a path in the sandbox, to be freed; or NULL. */
char *pane_sandbox_directory(const struct pane *pane);

/* Tells the terminal the size that it is shown at, or that it is hidden. */
void pane_place(struct pane *pane, struct rect area);
/* Before each frame: passes on a size that was held back. */
void pane_settle_size(struct pane *pane);
/* A failure becomes a message. */
void pane_send(struct pane *pane, const struct vt_input *input);
/* Acts on what has happened in it, which may close it. False if it was restored in vain. */
bool pane_tend(struct pane *pane);
/* The row of the terminal's screen at the pane's top: 0 unless another screen made it taller. */
int pane_top(const struct pane *pane);

/* Paints its screen, with the keys that are predicted, and returns where its cursor belongs. */
struct tty_cursor pane_paint(struct pane *pane);

/* NAME:TERM */
void pane_append_name(const struct pane *pane, struct buf *out);
/* The pane that shows this terminal; or NULL. */
struct pane *pane_find(const struct layout *layout, const struct sandbox *sandbox, uint64_t id);
/* The same by name. Without one, the sandbox's pane that was used last. */
struct pane *pane_find_named(const struct layout *layout, const struct sandbox *sandbox,
                             const char *name);
