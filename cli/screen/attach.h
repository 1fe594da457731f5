/* `easel attach`: the screen. */
#pragma once

#include "cli/invocation.h"

/*
 * Starts at the operand NAME[:TERM]; without one at the last layout, the only sandbox or the
 * picker. A `mount_point` that is not NULL is named to a user who has no layout yet.
 */
int attach_run(struct task *task, struct invocation *call, const char *mount_point,
               struct error *error);
