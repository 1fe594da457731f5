/* The variables that users give a sandbox or a command. No error quotes a value. */
#pragma once

#include "core/base/error.h"

/* `assignment` is K=V, with a name that a POSIX shell takes. */
int variables_check(const char *assignment, struct error *error);
