/* The Sandboxes API's buffered exec. */
#pragma once

#include "client/sandbox/shell.h"

/* A kind's `shell`. */
int azure_shell(struct task *task, struct sandbox *sandbox, const struct access *access,
                const struct shell_call *shell, struct shell_result *result, struct error *error);
