/* A question in the bar's place. There is one at a time, and it takes all keys. */
#pragma once

#include "core/base/strings.h"
#include "core/vt/input.h"
#include "mux/draw/line.h"

struct mux;

/* Asks for a command line, with completion and the earlier ones. */
void prompt_for_command(struct mux *mux, const char *initial);
/* Asks for the last word of a command that starts with `words`, which end with NULL. */
void prompt_for_word(struct mux *mux, const char *label, const char *initial,
                     const char *const *words);
/* Runs the command of `words` if the answer is y. */
void prompt_to_confirm(struct mux *mux, const char *question, const char *const *words);

/* Asks for the text to find in the focused pane, which is in copy mode. */
void prompt_for_search(struct mux *mux, const char *label);

void prompt_close(struct mux *mux);
void prompt_take(struct mux *mux, const struct vt_input *input);
/* Returns the cursor's column. */
int prompt_compose(struct mux *mux, struct line *line);
