/* A dynamic sessions pool: each identifier is one container, reached through its gateway. */
#pragma once

#include "client/sandbox/kind.h"

extern const struct provider_kind sessions_kind;
