/* URLs taken apart, by libcurl's parser, so that a check and a request see the same host. */
#pragma once

#include "core/base/error.h"

#include <stdbool.h>
#include <stdint.h>

struct url {
    char *scheme;
    char *host; /* an IPv6 address without its brackets */
    uint16_t port;
    char *target;      /* the path and the query */
    char *credentials; /* "user:password", decoded; or NULL */
};

/* Free `url` whatever the result. The error does not quote the text. */
int url_parse(const char *text, struct url *url, struct error *error);
/* The same for HOST:PORT, an address to listen on. Port 0 is any free one. */
int url_parse_address(const char *text, struct url *url, struct error *error);
void url_free(struct url *url);
bool url_is_loopback(const struct url *url);
/* "host:port", with the brackets of an IPv6 address. */
NEVER_NULL char *url_authority(const struct url *url);
/* Whether a token may be sent there: https, or http to loopback; no user, query or fragment. */
int url_check_endpoint(const char *text, struct error *error);
/* Resolves `link` against `base`; NULL unless it has the same scheme, host and port. */
char *url_follow(const char *base, const char *link);
