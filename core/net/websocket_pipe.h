/* A WebSocket as a byte pipe. An empty message says that the peer is going away for good. */
#pragma once

#include "core/link/byte_pipe.h"
#include "core/net/websocket.h"

/* Takes over `socket`. `*goodbye_at`, if given, is set to clock_ms at the peer's empty message. */
NEVER_NULL struct byte_pipe *websocket_pipe(struct websocket *socket, int64_t *goodbye_at);
