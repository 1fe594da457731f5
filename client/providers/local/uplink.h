/* Telling the local host how this process reaches the world, since the host outlives its starter.
 */
#pragma once

#include "client/base/json.h"
#include "client/sandbox/provider.h"

/* Adds the provider's ca_file and our proxy variables to a request's body, which it returns. */
NEVER_NULL cJSON *uplink_add(cJSON *body, const struct provider *provider);
