/* The `path:line` places on a pane's screen, to open in the user's editor on the mount. */
#pragma once

#include "mux/modes/mode.h"

void locations_show(struct ui *ui, struct pane *pane);
/* Opens a path below the root. A failure becomes a message. */
void locations_edit(struct ui *ui, struct sandbox *sandbox, const char *path, uint64_t line);
