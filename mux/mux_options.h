/* What the caller of mux.h asks of the screen, and does for it. */
#pragma once

#include "client/sandbox/sandbox.h"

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

struct mux_conf_report {
    char *path; /* NULL if the settings name no .tmux.conf */
    size_t lines;
    struct strings skipped; /* FILE:LINE: TEXT: REASON, printable */
};
