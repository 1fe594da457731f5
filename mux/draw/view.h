/* What a pane shows: its terminal's screen, with a notice when that is not the whole story. */
#pragma once

#include "mux/pane.h"

/* Paints the pane's part of `area`, and returns where its cursor belongs. */
struct tty_cursor view_paint(struct pane *pane, struct rect area, const char *label);
/* The row of the terminal's screen at the pane's top: 0 unless another screen made it taller. */
int view_top(const struct pane *pane);
