/* Copy mode: a pane stands still while the user scrolls, searches and selects in its history. */
#pragma once

#include "mux/pane.h"

/* With `in_passing` it ends by itself when scrolled back to the bottom. */
void copy_enter(struct pane *pane, bool in_passing);
/* Does nothing outside copy mode. */
void copy_leave(struct pane *pane);

/* The rest is for a pane in copy mode, which any of them may end. */

void copy_take(struct pane *pane, const struct vt_input *input);
/* Whether the next key would act on a place that is not yet known. */
bool copy_is_busy(const struct pane *pane);
/* Goes on with what waited for history to arrive. */
void copy_tend(struct pane *pane);
struct tty_cursor copy_paint(struct pane *pane);
/* Towards the past if `lines` is negative. */
void copy_scroll(struct pane *pane, int64_t lines);

enum copy_unit { COPY_CHARACTERS, COPY_WORD, COPY_LINE };

/* For the mouse. Places count from the pane's corner; one above or below it scrolls. */
void copy_point_at(struct pane *pane, int x, int y);
void copy_select(struct pane *pane, enum copy_unit unit);
/* Copies the selection, if there is one, and leaves. */
void copy_finish(struct pane *pane);

/* For the search prompt: after each change of the text, for the next match, and to go back. */
void copy_search_for(struct pane *pane, const char *text);
void copy_search_on(struct pane *pane, bool backward);
void copy_search_end(struct pane *pane, bool accepted);
