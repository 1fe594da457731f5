/* The bar as tmux's status-left, status-right and window-status formats describe it. */
#pragma once

#include "mux/modes/mode.h"
#include "mux/tty/line.h"

/* Whether the user has set any of them. */
bool status_is_wanted(const struct config *config);
/* What needs the user stands before the right part. */
void status_compose(struct ui *ui, struct line *line);
