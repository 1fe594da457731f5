/* A dynamic sessions pool: each identifier is one container, reached through its gateway. */
#pragma once

#include "client/providers/kind.h"

#define SESSIONS_WARNING "a session's disk does not outlive it: copy or push what you want to keep"

extern const struct provider_kind sessions_kind;
