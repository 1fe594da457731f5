/* Reading a .tmux.conf: what is understood is run, and the other lines are skipped. */
#pragma once

#include "mux/actions/actions.h"

/* Fails only if the file cannot be read. `ui` is NULL where there is no screen. */
int conf_source(struct ui *ui, const struct script *script, const char *path, struct error *error);
