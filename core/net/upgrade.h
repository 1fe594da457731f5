/* The HTTP exchange with which a WebSocket begins. */
#pragma once

#include "core/base/buf.h"
#include "core/net/head.h"

NEVER_NULL char *upgrade_new_key(void);
/* The value of Sec-WebSocket-Accept for a request's key. */
NEVER_NULL char *upgrade_accept(const char *key);
/* Whether a response agrees to the request with that key. */
bool upgrade_is_granted(const struct head *response, const char *key);
/* Appends the response that agrees. Returns false, with none, if no WebSocket is asked for. */
bool upgrade_grant(const struct head *request, struct buf *response);
