/* What the screen shows first, and when what it had is gone. */
#pragma once

#include "mux/modes/mode.h"

struct landing {
    struct ui *ui;
    struct sandbox *wanted; /* named on the command line; or NULL */
    bool stranded;          /* the restored panes have all turned out to be gone */
};

int landing_start(struct task *task, struct landing *landing, struct sandbox *sandbox,
                  const char *terminal, struct error *error);
/* Closes a restored pane whose terminal is gone. */
void landing_drop(struct landing *landing, struct pane *pane);
/* Ends the screen, or finds it something else to show. */
void landing_after_last_pane(struct task *task, struct landing *landing);
