/* Copy mode: a pane stands still while the user scrolls, searches and selects in its history. */
#pragma once

#include "mux/modes/mode.h"

struct copy;

extern const struct mode_kind copy_mode;
extern const struct mode_kind search_mode; /* its prompt */

/* With `ends_at_bottom` it ends by itself when scrolled back to the bottom. */
NEVER_NULL struct copy *copy_enter(struct ui *ui, struct pane *pane, bool ends_at_bottom);
/* NULL outside copy mode. */
struct copy *copy_of(const struct ui *ui, const struct pane *pane);

/* Any of the rest may end it. */

void copy_take(struct copy *copy, const struct vt_input *input);
/* Whether send-keys -X knows this name. */
bool copy_has_command(const char *name);
/* Takes over `pipe`, which a copy is given to unless its text is NULL. */
void copy_run(struct copy *copy, const char *name, struct shell_line pipe);
/* Towards the past if `lines` is negative. */
void copy_scroll(struct copy *copy, int64_t lines);

enum copy_unit { COPY_CHARACTERS, COPY_WORD, COPY_LINE };

/* For the mouse. Places count from the pane's corner; one above or below it scrolls. */
void copy_point_at(struct copy *copy, int x, int y);
void copy_select(struct copy *copy, enum copy_unit unit);
/* Copies the selection, if there is one, and leaves. */
void copy_finish(struct copy *copy);
