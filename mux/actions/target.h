/* Finding what a command's option names. Without a name, each finds the current one. */
#pragma once

#include "mux/layout/window.h"

/* A number, a name, +N and -N for its neighbours, ! for the last, ^ and $ for the ends. */
int target_window(const struct layout *layout, const char *name, struct window **window,
                  struct error *error);
/* [WINDOW.]NUMBER, or + and - for its neighbours. */
int target_pane(const struct layout *layout, const char *name, struct pane **pane,
                struct error *error);
/* The next or previous pane of a window, round and round. */
struct pane *target_pane_after(const struct pane *pane, bool forward);
/* CELLS or PERCENT% of `whole`. */
int target_size(const char *text, int whole, int *cells, struct error *error);
