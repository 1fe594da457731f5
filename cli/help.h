/* The text of --help, made from a command's descriptor. */
#pragma once

#include "cli/command.h"

/* The options that every command takes. */
extern const struct command_option help_common_options[];

void help_print(const char *title, const struct command *command);
