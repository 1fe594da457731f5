/* The lines between the current window's panes. Those around the focused one stand out. */
#pragma once

#include "mux/modes/mode.h"

/* With pane-border-status each pane has a line with its label, too. */
void borders_paint(struct ui *ui);
