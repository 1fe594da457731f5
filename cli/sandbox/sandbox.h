/* What the commands about whole sandboxes share. */
#pragma once

#include "cli/context.h"
#include "client/base/json.h"
#include "client/sandbox/lifecycle.h"

/* One entry of `ls --json`. */
NEVER_NULL cJSON *ls_entry(const struct sandbox *sandbox);
/* lifecycle_create, with progress. */
int new_create(struct task *task, struct provider *provider, const struct sandbox_plan *plan,
               struct sandbox **sandbox, struct error *error);
