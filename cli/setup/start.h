/* `easel` without a command: from nothing to a shell in a mounted sandbox. */
#pragma once

#include "cli/invocation.h"

int start_run(struct task *task, struct invocation *call, struct error *error);
