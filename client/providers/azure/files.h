/* The Sandboxes API's calls about files. */
#pragma once

#include "client/sandbox/kind.h"

extern const struct kind_endpoints azure_endpoints;
