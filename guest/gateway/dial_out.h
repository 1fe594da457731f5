/* The gateway in a sandbox without ingress: it keeps a connection open to `easel listen`. */
#pragma once

#include "core/base/error.h"
#include "core/task/task.h"

/* `ca_file` and `code` may be NULL. Runs until it is cancelled or trying again is useless. */
int dial_out_run(struct task *task, const char *url, const char *ca_file, const char *code,
                 struct error *error);
