/* The defaults that Microsoft's aca CLI keeps, in its variables and in ~/.aca/config.json. */
#pragma once

#include "core/base/error.h"

/* `key` is subscription, resource_group, group or region. `*value` is NULL if it is not set. */
int aca_value(const char *key, char **value, struct error *error);
