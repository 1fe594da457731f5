/* The gateway in a pool's container. The platform in front of it does the authenticating. */
#pragma once

#include "core/base/error.h"
#include "core/task/task.h"

/* Returns 0 once the sandbox is idle. */
int serve_run(struct task *task, const char *address, struct error *error);
