/* What the screen shows first. */
#pragma once

#include "mux/mux.h"

int landing_start(struct task *task, struct mux *mux, struct sandbox *sandbox, const char *terminal,
                  struct error *error);
/* Ends the screen, or finds it something else to show. */
void landing_after_last_pane(struct task *task, struct mux *mux);
