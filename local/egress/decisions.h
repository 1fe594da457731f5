/* What the proxy allowed and denied lately, in the service's form. */
#pragma once

#include "local/common/json.h"
#include "local/egress/head_route.h"

NEVER_NULL cJSON *decisions_new(void);
/* `rule` may be NULL. */
void decisions_add(cJSON *decisions, bool is_allowed, const struct destination *destination,
                   const struct head *request, const char *rule);
