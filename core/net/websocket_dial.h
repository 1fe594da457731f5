/* The client's way to a WebSocket: TCP, a proxy's tunnel, TLS and the upgrade. */
#pragma once

#include "core/net/route.h"
#include "core/net/tls.h"
#include "core/net/websocket.h"

struct websocket_answer {
    int status;
    int64_t retry_after_ms;
};

/* 0 with the status 101 and a socket, or with the status of a refusal. Else a ROUTE_ code. */
int websocket_dial(struct task *task, struct tls_cache *cache, const struct route *route,
                   struct websocket **socket, struct websocket_answer *answer, struct error *error);
