/* An E2B team's sandboxes. */
#pragma once

#include "client/sandbox/kind.h"

extern const struct provider_kind e2b_kind;
