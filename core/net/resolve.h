/* Looking up a host's name off the loop. */
#pragma once

#include "core/base/error.h"
#include "core/base/strings.h"
#include "core/task/task.h"

/* Adds at least one numeric address, IPv4 first. Fails with ROUTE_NOT_SENT or ECANCELED. */
int resolve_host(struct task *task, const char *host, int64_t deadline, struct strings *addresses,
                 struct error *error);

union resolve_address {
    struct sockaddr any;
    struct sockaddr_in v4;
    struct sockaddr_in6 v6;
};

int resolve_numeric(const char *address, uint16_t port, union resolve_address *resolved);
