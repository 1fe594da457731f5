/* What the screen shows first, and when what it had is gone. */
#pragma once

#include "mux/mux.h"

struct landing {
    struct sandbox *wanted; /* named on the command line; or NULL */
    bool stranded;          /* the restored panes have all turned out to be gone */
};

int landing_start(struct task *task, struct mux *mux, struct sandbox *sandbox, const char *terminal,
                  struct error *error);
/* After a restored pane of `sandbox` was closed because its terminal is gone. */
void landing_note_loss(struct mux *mux, const struct sandbox *sandbox, bool was_focused);
/* Ends the screen, or finds it something else to show. */
void landing_after_last_pane(struct task *task, struct mux *mux);
