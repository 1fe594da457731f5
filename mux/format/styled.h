/* Formats and styles for drawing. Only here do #() lines run, in the background. */
#pragma once

#include "mux/format/scope.h"
#include "mux/tty/line.h"

/* An option's format, with the time and the output of its shell lines, and with its #[styles]. */
void styled_add(struct scope scope, enum option option, struct vt_style base, struct line *line);
/* `base` as an option's style changes it. */
struct vt_style styled_look(struct scope scope, enum option option, struct vt_style base);
/* Once the screen's jobs have ended. */
void styled_forget_outputs(struct ui *ui);
