/* Forking through the Sandboxes API. */
#pragma once

#include "client/sandbox/kind.h"

enum { SNAPSHOTS_TIMEOUT_MS = 10 * 60 * 1000 }; /* the local host may have to copy every file */

extern const struct kind_forking azure_forking;
