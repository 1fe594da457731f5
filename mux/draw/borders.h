/* The lines between the current window's panes. Those around the focused one stand out. */
#pragma once

struct layout;

void borders_draw(struct layout *layout);
