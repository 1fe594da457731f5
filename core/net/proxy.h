/* The proxy variables, read in one place so that requests and WebSockets take the same way. */
#pragma once

#include "core/net/url.h"

/*
 * The proxy's URL, to free, or NULL to go directly. Plain http carries a token in the clear, so it
 * goes through a proxy only if that is on loopback too.
 */
char *proxy_for(const char *target);
