/* Turning a plan into the body of a create. It does no I/O. */
#pragma once

#include "client/base/json.h"
#include "client/sandbox/lifecycle.h"

/* For a plan that passed lifecycle_check. */
NEVER_NULL cJSON *plan_body(const struct provider *provider, const struct sandbox_plan *plan,
                            const char *nonce);
