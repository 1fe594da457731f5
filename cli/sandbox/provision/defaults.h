/* The [new] section of the settings: a default for each option of `easel new`, and `dotfiles`. */
#pragma once

#include "cli/invocation.h"
#include "client/settings/settings.h"

/* Adds them to `call` as if they had been typed first. */
int defaults_apply(struct invocation *call, const struct settings *settings, struct error *error);
