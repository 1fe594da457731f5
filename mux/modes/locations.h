/* The `path:line` places on a pane's screen, to open in the user's editor on the mount. */
#pragma once

#include "mux/modes/mode.h"

void locations_show(struct ui *ui, struct pane *pane);
