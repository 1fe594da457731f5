/* The lines between the current window's panes. Those around the focused one stand out. */
#pragma once

struct mux;

void borders_draw(struct mux *mux);
