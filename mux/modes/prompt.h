/* A question in the bar's place. There is one at a time, and it takes all keys. */
#pragma once

#include "mux/modes/field.h"
#include "mux/modes/mode.h"

extern const struct mode_kind prompt_mode;

/* Asks for a command line, with completion and the earlier ones. */
void prompt_for_command(struct ui *ui, const char *initial);
/* Asks for the last word of a command that starts with `words`, which end with NULL. */
void prompt_for_word(struct ui *ui, const char *label, const char *initial,
                     const char *const *words);
/* Asks for what takes the place of %% in a line of commands. */
void prompt_to_fill(struct ui *ui, const char *label, const char *initial, const char *line);
/* Runs a line of commands if the answer is y. */
void prompt_to_confirm_line(struct ui *ui, const char *question, const char *line);
/* The same for one command, as words. */
void prompt_to_confirm(struct ui *ui, const char *question, const char *const *words);

/* For other modes that ask in the bar. */
struct tty_cursor prompt_draw(struct ui *ui, const char *label, struct field *field,
                              struct rect area);
