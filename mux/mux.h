/* The multiplexer: terminals of any sandboxes as panes on the user's terminal. */
#pragma once

#include "client/sandbox/sandbox.h"

struct mux;

/* A format for the name of a sandbox in which the user leaves a program running. */
#define MUX_AWAKE_ADVICE                                                                           \
    "an open mount or screen keeps a working sandbox awake; without one, only `easel hold %s "     \
    "--for DURATION` does"

/* The one program of a bare screen, which ends with it. Leaving the screen ends the program. */
struct mux_program {
    const char *const *command;
    int64_t timeout_ms;    /* 0: none. After it mux_run gives ETIME, and sets no error */
    struct buf transcript; /* gets the text of its history and last screen */
};

struct mux_options {
    struct mux_program *program; /* or NULL */
    bool bare;                   /* one terminal, no bar and no stored layout */
    const char *session;         /* NULL: the usual one */
    bool takes_log;              /* the lines of --verbose join the messages */
    /* Where all sandboxes are mounted, to greet a user who has no layout yet. May be NULL. */
    const char *mount_point;
    /* Where a running mount shows the sandbox's root, to be freed; or NULL. */
    char *(*mounted_at)(struct task *task, const struct sandbox *sandbox);
    /* Gives the mounts a while to send the user's saves. */
    void (*await_saves)(struct task *task, const struct sandbox *sandbox);
    /* Tells them that an undo is about to rewrite these. */
    void (*before_rewriting)(struct task *task, const struct sandbox *sandbox,
                             const struct strings *paths);
    /* Called after the user has created, deleted, suspended or resumed one. May be NULL. */
    void (*sandboxes_changed)(void *context);
    void *context;
};

/* Fails on a wrong key or value in [mux] or [status], and names its line. */
int mux_check_settings(const struct settings *settings, struct error *error);

struct mux_conf_report {
    char *path; /* NULL if the settings name no .tmux.conf */
    size_t lines;
    struct strings skipped; /* FILE:LINE: TEXT: REASON, printable */
};

/* Reads the .tmux.conf that the settings name. Of its shell lines only conditions are run. */
int mux_check_conf(struct task *task, const struct settings *settings,
                   struct mux_conf_report *report, struct error *error);

/* For a caller that has things to do before the screen opens. */
int mux_check_terminal(struct error *error);
/* Fails without a usable terminal. It shows nothing yet. Close `*mux` whatever the result. */
int mux_open(struct client *client, const struct mux_options *options, struct mux **mux,
             struct error *error);
/* NULL is allowed. */
void mux_close(struct task *task, struct mux *mux);

/*
 * Shows the screen until the user leaves, starting at `sandbox` and its `terminal`. Either may be
 * NULL. Returns 0 or the program's status, or 128 + N after signal N, and adds what the user should
 * be told afterwards to `farewell`. Meanwhile it takes the client's notices, which then go nowhere.
 */
int mux_run(struct task *task, struct mux *mux, struct sandbox *sandbox, const char *terminal,
            struct strings *farewell, struct error *error);

/* What the bar says about the mounts. */
void mux_set_files(struct mux *mux, uint64_t pending_writes, uint64_t conflicts);
