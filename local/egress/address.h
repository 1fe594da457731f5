/* Which addresses the proxy may connect to on a sandbox's behalf. */
#pragma once

#include <stdbool.h>

/*
 * `address` is numeric. Loopback, link-local, multicast and the like are never permitted, and a
 * private one only if `is_named`: the host was declared by its exact name.
 */
bool address_is_permitted(const char *address, bool is_named);
/* The same for a host that another proxy will look up, as far as its name alone tells. */
bool address_permits_name(const char *host, bool is_named);
