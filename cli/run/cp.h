/* Copying, for the commands that do it besides `easel cp`. */
#pragma once

#include "client/sandbox/sandbox.h"

/* Copies what a local directory holds into the sandbox's root, showing progress on a terminal. */
int cp_fill_root(struct task *task, struct sandbox *sandbox, const char *directory,
                 struct error *error);
