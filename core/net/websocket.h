/* A WebSocket. One task may receive while another sends. */
#pragma once

#include "core/base/buf.h"
#include "core/base/error.h"
#include "core/task/task.h"

enum { WEBSOCKET_MESSAGE_LIMIT = 16 * 1024 * 1024, WEBSOCKET_STRANGER_LIMIT = 64 * 1024 };

struct peer;
struct websocket;

/* Takes over a connection that has been upgraded. */
NEVER_NULL struct websocket *websocket_adopt(uv_loop_t *loop, struct peer *peer, bool is_client,
                                             int64_t timeout_ms);
/* Until this, a server's peer is a stranger, who may send only short messages. */
void websocket_admit(struct websocket *socket);
/* No task may be using it. NULL is allowed. */
void websocket_close(struct websocket *socket);

/*
 * Replaces `message` with the next one. ETIMEDOUT at `deadline`; ECONNRESET once the socket has
 * closed, or has answered no ping within its timeout.
 */
int websocket_receive(struct task *task, struct websocket *socket, int64_t deadline,
                      struct buf *message, struct error *error);
/* Queues a message without waiting. */
void websocket_send(struct websocket *socket, const void *bytes, size_t length, bool is_text);
/* Waits until at most `backlog` bytes are queued. */
int websocket_drain(struct task *task, struct websocket *socket, size_t backlog, int64_t deadline,
                    struct error *error);
