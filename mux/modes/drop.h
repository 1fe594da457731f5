/*
 * Images that are dropped on a pane or pasted into it: each is uploaded, and its path in the
 * sandbox is pasted instead. What is typed there meanwhile follows it, in order.
 */
#pragma once

#include "mux/modes/mode.h"

/* Asks before an upload that a sandbox may have suggested. */
extern const struct mode_kind drop_mode;

/* pane_send, for what the user types or pastes. */
void drop_send(struct ui *ui, struct pane *pane, const struct vt_input *input);
/* The same for the image on the desktop's clipboard. */
int drop_clipboard(struct ui *ui, struct pane *pane, struct error *error);
