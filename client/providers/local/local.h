/* Sandboxes on this machine. Their host, easel-local, serves the old dialect of Azure's API. */
#pragma once

#include "client/sandbox/kind.h"

extern const struct provider_kind local_kind;
