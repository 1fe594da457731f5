/* What a request and a WebSocket both need to reach a server, and how both fail. */
#pragma once

#include <errno.h>
#include <stdint.h>

enum {
    ROUTE_NOT_SENT = -ENOTCONN,
    ROUTE_UNTRUSTED = -EKEYREJECTED, /* the certificate did not pass; nothing was sent */
    ROUTE_CUT = -ECONNRESET,
    ROUTE_SILENT = -ETIMEDOUT,
};

struct route {
    const char *url;     /* http or https, for a WebSocket too */
    const char *bearer;  /* may be NULL */
    const char *ca_file; /* NULL: the system's authorities */
    const char *proxy;   /* NULL: none */
    int64_t timeout_ms;  /* how long it may go without progress */
};
