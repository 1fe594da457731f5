/* pipe-pane: what a pane's program prints, byte for byte, as the input of a shell line. */
#pragma once

#include "mux/display/shell_line.h"
#include "mux/layout/pane.h"

int pipe_open(struct pane *pane, const struct shell_line *line, struct error *error);
/* The shell line gets what has arrived, and then the end of its input. */
void pipe_close(struct pane *pane);
