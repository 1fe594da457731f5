/* A private folder on this machine, for what is on its way into a sandbox. */
#pragma once

#include "core/base/error.h"

int scratch_make(char **folder, struct error *error);
/* Removes and frees it. NULL is allowed. */
void scratch_remove(char *folder);
