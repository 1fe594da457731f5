/* Looking up a host's name off the loop. */
#pragma once

#include "core/base/error.h"
#include "core/base/strings.h"
#include "core/task/task.h"

/* Adds at least one numeric address, IPv4 first. Fails with ROUTE_NOT_SENT or ECANCELED. */
int resolve_host(struct task *task, const char *host, int64_t deadline, struct strings *addresses,
                 struct error *error);
