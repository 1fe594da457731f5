/* Bringing the versions that conflicts displaced from the sandbox to this computer. */
#pragma once

#include "core/task/task.h"

/* A task; its argument is the volume. */
void collector_run(struct task *task, void *argument);
