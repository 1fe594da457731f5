/* `easel conflicts diff` and `merge`: a kept version beside the file as it is now. */
#pragma once

#include "cli/command.h"

extern const struct command reconcile_diff;
extern const struct command reconcile_merge;
