/* A sandbox's history in the panes' place: its steps and their files, above a diff. */
#pragma once

#include "mux/modes/mode.h"

extern const struct mode_kind review_mode;

void review_show(struct ui *ui, struct sandbox *sandbox);
