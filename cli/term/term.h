/* `easel term`: a sandbox's terminals, for scripts. */
#pragma once

#include "cli/command.h"
#include "client/sandbox/sandbox.h"

extern const struct command command_term_new;
extern const struct command command_term_list;
extern const struct command command_term_kill;
extern const struct command command_term_send;
extern const struct command command_term_capture;
extern const struct command command_term_wait;

/*
 * For `easel new NAME -- CMD`: starts `command`, which ends with NULL, in a new terminal, and tells
 * the user on standard error how to see it and how to keep it awake.
 */
int term_start_program(struct task *task, struct sandbox *sandbox, char *const *command,
                       struct error *error);
