/* The multiplexer: terminals of any sandboxes as panes on the user's terminal. */
#pragma once

#include "mux/mux_options.h"

struct mux;

/* A format for the name of a sandbox in which the user leaves a program running. */
#define MUX_AWAKE_ADVICE                                                                           \
    "an open mount or screen keeps a working sandbox awake; without one, only `easel hold %s "     \
    "--for DURATION` does"

/* Fails on a wrong key or value in [mux] or [status], and names its line. */
int mux_check_settings(const struct settings *settings, struct error *error);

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
