/* What a pane shows: its terminal's screen, with a notice when that is not the whole story. */
#pragma once

#include "mux/layout/pane.h"

/* Paints the pane's canvas, and returns where its cursor belongs. */
struct tty_cursor view_paint(struct pane *pane, const char *label);
