/* `easel exec -t`: a command on a terminal in the sandbox, shown on a bare screen. */
#pragma once

#include "client/run/run.h"

/* As run_command. */
int interactive_run(struct task *task, struct sandbox *sandbox, const struct run_request *request,
                    int *status, struct error *error);
