/* What the proxy variables say. None of this needs libcurl, so the local host shares it. */
#pragma once

#include <stdbool.h>
#include <stdint.h>

/* The proxy for https or for plain http, as it is written; or NULL. */
const char *proxy_variable(bool is_secure);
/* The list in no_proxy, or NULL. */
const char *proxy_exemptions(void);
bool proxy_exempts(const char *list, const char *host, uint16_t port);
