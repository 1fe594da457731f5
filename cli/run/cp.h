/* Copying, for the commands that do it besides `easel cp`. */
#pragma once

#include "client/sandbox/sandbox.h"
#include "core/base/strings.h"

/* Each copies what a local directory holds, showing progress on a terminal. */

/* `exclusions` may be NULL. */
int cp_fill_root(struct task *task, struct sandbox *sandbox, const char *directory,
                 const struct strings *exclusions, struct error *error);
int cp_fill_home(struct task *task, struct sandbox *sandbox, const char *directory,
                 const struct strings *exclusions, struct error *error);
