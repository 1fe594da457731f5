#include "core/base/env.h"

#include <stdlib.h>

const char *env_get(const char *name, const char *fallback)
{
    const char *value = getenv(name);
    return value && *value ? value : fallback;
}
