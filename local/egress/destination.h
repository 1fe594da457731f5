/* Where a request wants to go. */
#pragma once

#include "core/base/mem.h"

#include <stdbool.h>
#include <stdint.h>

enum { HOST_NAME_LIMIT = 253, PORT_HTTP = 80, PORT_HTTPS = 443 };

struct destination {
    char host[HOST_NAME_LIMIT + 1]; /* in lower case, without brackets or a last dot */
    uint16_t port;
    bool is_secure;
};

/* Reads HOST[:PORT]. The port's default follows `is_secure`. */
bool destination_parse(const char *text, size_t length, bool is_secure,
                       struct destination *destination);
/* Reads the start of an http or https URL, and returns the rest; NULL if it is none. */
const char *destination_parse_url(const char *url, struct destination *destination);
bool destination_equals(const struct destination *a, const struct destination *b);
/* "host:port", with the brackets of an IPv6 address. */
NEVER_NULL char *destination_authority(const struct destination *destination);
