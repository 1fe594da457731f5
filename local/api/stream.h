/* The exec stream: one program on one WebSocket, for as long as both last. */
#pragma once

#include "local/http/websocket.h"
#include "local/sandbox/sandbox.h"

void stream_serve(struct task *task, struct websocket *socket, struct sandbox *sandbox);
