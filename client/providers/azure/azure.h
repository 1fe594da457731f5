/* An Azure Container Apps sandbox group. */
#pragma once

#include "client/sandbox/kind.h"

extern const struct provider_kind azure_kind;
