/* `easel attach`: the screen. */
#pragma once

#include "cli/invocation.h"

/* `target` is NAME[:TERM], or NULL for the last layout, the only sandbox or the picker. */
int attach_run(struct task *task, struct invocation *call, const char *target, struct error *error);
