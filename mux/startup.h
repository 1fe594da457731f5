/* What the screen shows first, and when what it had is gone. */
#pragma once

#include "mux/modes/mode.h"

struct startup {
    struct ui *ui;
    struct sandbox *wanted; /* named on the command line; or NULL */
    bool stranded;          /* the restored panes have all turned out to be gone */
};

int startup_start(struct task *task, struct startup *startup, struct sandbox *sandbox,
                  const char *terminal, struct error *error);
/* Closes a restored pane whose terminal is gone. */
void startup_drop(struct startup *startup, struct pane *pane);
/* Ends the screen, or finds it something else to show. */
void startup_after_last_pane(struct task *task, struct startup *startup);
