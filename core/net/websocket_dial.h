/* The client's way to a WebSocket: TCP, a proxy's tunnel, TLS and the upgrade. */
#pragma once

#include "core/net/route.h"
#include "core/net/tls.h"
#include "core/net/websocket.h"

struct peer;

struct websocket_answer {
    int status;
    int64_t retry_after_ms;
};

/* All but the upgrade. NULL if that fails. */
struct peer *websocket_connect(struct task *task, struct tls_cache *cache,
                               const struct route *route);
/*
 * 0 with the status 101 and a socket, or with the status of a refusal. Else a ROUTE_ code.
 * It takes over `connected`, which is NULL or from websocket_connect for the same server.
 */
int websocket_dial(struct task *task, struct tls_cache *cache, const struct route *route,
                   struct peer *connected, struct websocket **socket,
                   struct websocket_answer *answer, struct error *error);
