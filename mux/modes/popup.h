/* A terminal in a box on top of the panes. It ends with the box. */
#pragma once

#include "mux/modes/mode.h"

extern const struct mode_kind popup_mode;

struct popup_options {
    int width; /* with its border */
    int height;
    const char *title;
    int closes; /* 0: on a key after its program has ended; 1: at that end; 2: if it ends well */
};

int popup_open(struct ui *ui, const struct pane_request *request,
               const struct popup_options *options, struct error *error);
