/* What opening a web address from a sandbox would come to. */
#pragma once

#include "core/base/error.h"

#include <stdbool.h>
#include <stdint.h>

enum { ADDRESS_HOST_MAX = 255 };

struct address {
    char host[ADDRESS_HOST_MAX + 1]; /* in ASCII; an IPv6 address has its brackets */
    uint16_t port;
    bool is_local;     /* it means the sandbox itself */
    uint16_t callback; /* the port of a `redirect_uri` that does; or 0 */
};

/* Fails unless it is http or https, and every browser would take it for the same host. */
int address_read(const char *url, struct address *address, struct error *error);
/* A local one as the laptop reaches it, through `port`. */
NEVER_NULL char *address_through(const char *url, const struct address *address, uint16_t port);
