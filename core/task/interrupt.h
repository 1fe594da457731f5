/* Turning Ctrl-C into cancellation, for a command that has something to undo. */
#pragma once

#include "core/task/task.h"

/*
 * Until the group is closed, the first SIGINT, SIGTERM or SIGHUP cancels `task`. A second one ends
 * the process as usual.
 */
NEVER_NULL struct task_group *interrupt_cancels(struct task *task);
