/* The images that a provider keeps for the user. */
#pragma once

#include "client/base/json.h"
#include "client/sandbox/provider.h"

/* Appends {"image", "id", "mebibytes", "sandboxes"} for each to `list`. */
int images_list(struct task *task, struct provider *provider, cJSON *list, struct error *error);
/* Removes those that `name` means, by reference or id; with NULL, all that no sandbox uses. */
int images_remove(struct task *task, struct provider *provider, const char *name,
                  struct error *error);
