/* Any program that gives a shell on a pipe: ssh, docker exec -i, kubectl exec -i. */
#pragma once

#include "client/sandbox/kind.h"

extern const struct provider_kind command_kind;
