/*
 * One terminal of a sandbox, as a pane shows it. It is persistent where the guest runs, and else
 * temporary: on the service's exec stream, and ended by a suspend, a cut or terminal_close.
 *
 * No function here waits unless it takes a task. Tasks of the terminal's own connect and
 * reconnect, and `changed` tells the owner to look again.
 */
#pragma once

#include "client/sandbox/sandbox.h"
#include "core/term/predictor.h"
#include "core/term/status.h"
#include "core/vt/colors.h"
#include "core/vt/input.h"

struct terminal;

enum { TERMINAL_HELD_MAX = 16 * 1024 * 1024 }; /* input that has not reached the sandbox */

enum terminal_state {
    TERMINAL_CONNECTING, /* not yet shown; also while its sandbox wakes */
    TERMINAL_LIVE,       /* also for the first 2 s of an outage */
    TERMINAL_OFFLINE,    /* link trouble, still being tried; input is held */
    TERMINAL_SLEEPING,   /* the last screen; a key or paste wakes the sandbox and is delivered */
    TERMINAL_EXITED,     /* the program ended; screen and history stay until terminal_kill */
    TERMINAL_ENDED,      /* temporary, and its stream is over; a key starts a fresh shell */
    TERMINAL_GONE,       /* final: killed, not found, not startable, or its sandbox restarted */
};

enum terminal_opening {
    TERMINAL_ATTACH,           /* TERMINAL_GONE unless it exists */
    TERMINAL_CREATE,           /* TERMINAL_GONE if the name is taken */
    TERMINAL_ATTACH_OR_CREATE, /* a temporary terminal is always created */
};

/* terminal_open copies all that it needs. */
struct terminal_options {
    enum terminal_opening opening;
    const char *name; /* NULL: create with the lowest free number; attach to the oldest live one */
    uint64_t id;      /* if not 0, attach to that very terminal only: for a restored layout */
    bool wakes;       /* whether opening wakes the sandbox; else it starts as TERMINAL_SLEEPING */
    /*
     * Input goes out behind the request for the name, which saves a round trip. If the link is lost
     * before the answer and the name may have changed hands since, the state is TERMINAL_GONE.
     */
    bool is_eager;
    int columns; /* 0 without a screen: the terminal keeps its size */
    int rows;
    struct vt_colors colors;

    /* For a terminal that is created. */
    const char *const *command; /* ends with NULL; NULL for a login shell */
    int history_lines;          /* the user's setting; 0 keeps none */
    const char *directory;      /* where it starts, if that exists; NULL for the root */

    /*
     * If set, the program runs on the laptop, as a temporary terminal, and the paths are the
     * laptop's. This is called once, and its result, to be freed, stands in for a NULL `directory`.
     */
    char *(*locate)(struct task *task, void *context);
    const char *shell; /* there; NULL for the user's own */

    /*
     * Called after any change to what the functions below return, never from inside one of them.
     * It must neither wait nor close the terminal: note the change and draw later.
     */
    void (*changed)(void *context);
    void *context;
};

/* `history` of the [mux] section, or its default. */
int terminal_history_setting(const struct client *client, int *lines, struct error *error);

/* The sandbox must outlive the terminal. */
struct terminal *terminal_open(struct sandbox *sandbox, const struct terminal_options *options);

/* Detaches and frees. It waits only for the terminal's own tasks, not for the network. */
void terminal_close(struct task *task, struct terminal *terminal);

/*
 * Ends the program and forgets the terminal, waking the sandbox for that. The state becomes
 * TERMINAL_GONE when it is done; close it then.
 */
void terminal_kill(struct terminal *terminal);

/*
 * Never NULL and always the same pointer; blank until the first frame. Its size is that of the
 * screen that typed last, so clip or pad it. It never shows half of a synchronized update, and
 * its bells, notification and clipboard count only what happened while it was attached.
 */
const struct vt_screen *terminal_screen(const struct terminal *terminal);

enum terminal_state terminal_state(const struct terminal *terminal);

/* Until the guest has answered, only what the options gave. */
const struct term_status *terminal_status(const struct terminal *terminal);

/* One printable line that explains OFFLINE, ENDED or GONE; else "". */
const char *terminal_problem(const struct terminal *terminal);

bool terminal_is_temporary(const struct terminal *terminal);
/* Whether it is gone because somebody killed it. */
bool terminal_was_killed(const struct terminal *terminal);

/* Fails with -EPIPE once it has exited or is gone. */
int terminal_check_open(const struct terminal *terminal, struct error *error);
/*
 * Delivers input exactly once and in order, or never; and never to another process. Mouse
 * events are dropped unless the terminal is live, and the focus is told once it is. Fails with
 * -EMSGSIZE over VT_PASTE_MAX, -ENOBUFS over TERMINAL_HELD_MAX, and as terminal_check_open does.
 */
int terminal_send(struct terminal *terminal, const struct vt_input *input, struct error *error);

/*
 * Counts the typed inputs that wait for the link, and appends a printable summary of the latest,
 * such as `ls<Enter>`, to `summary` unless that is NULL. Those that left before the outage was
 * noticed are marked in it, and cannot be discarded.
 */
size_t terminal_held(const struct terminal *terminal, struct buf *summary);
void terminal_discard_held(struct terminal *terminal);

/* Whether the sandbox has confirmed all the input. */
bool terminal_is_flushed(const struct terminal *terminal);

/* False, leaving `prediction` alone, unless there are keys to show ahead of their echo. */
bool terminal_predict(struct terminal *terminal, struct prediction *prediction);
/* As measured by its input; 0 before any. */
int64_t terminal_round_trip_ms(const struct terminal *terminal);

/* Fails if the first release's daemon holds it, which cannot do the next two. */
int terminal_check_recent(const struct terminal *terminal, struct error *error);
void terminal_clear_history(struct terminal *terminal);
/* Gets the program's own bytes, which are hostile. It must neither wait nor close the terminal. */
typedef void terminal_tapper(void *context, const uint8_t *bytes, size_t length, bool follows_gap);
/* NULL ends that. */
void terminal_tap(struct terminal *terminal, terminal_tapper *tapper, void *context);

void terminal_resize(struct terminal *terminal, int columns, int rows);
void terminal_set_colors(struct terminal *terminal, const struct vt_colors *colors);

/*
 * A hidden terminal is sent its status, bells and clipboard at once but its rows only once a
 * second, so a flood in another window costs the link little. A terminal starts visible.
 */
void terminal_set_visible(struct terminal *terminal, bool visible);
