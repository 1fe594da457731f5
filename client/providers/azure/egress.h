/* The Sandboxes API's calls about egress and secrets. */
#pragma once

#include "client/sandbox/kind.h"

extern const struct kind_policy azure_policy;
extern const struct kind_secrets azure_secrets;
