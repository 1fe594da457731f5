/* What a mount says of itself and of its sandboxes. */
#pragma once

#include "client/base/json.h"
#include "fs/kernel/kernel.h"

/* With `afresh` it first gives the providers a moment to answer. */
void status_describe(struct task *task, struct kernel *kernel, struct top *top, const char *point,
                     bool afresh, cJSON *reply);
