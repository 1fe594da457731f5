/* A WebSocket. One task may receive while another sends. */
#pragma once

#include "core/base/buf.h"
#include "core/base/error.h"
#include "core/net/route.h"
#include "core/task/task.h"

enum { WEBSOCKET_MESSAGE_LIMIT = 16 * 1024 * 1024 };

struct hub;
struct websocket;

struct websocket_answer {
    int status;
    int64_t retry_after_ms;
};

/* 0 with the status 101 and a socket, or with the status of a refusal. Else a ROUTE_ code. */
int websocket_dial(struct task *task, struct hub *hub, const struct route *route,
                   struct websocket **socket, struct websocket_answer *answer, struct error *error);
/* No task may be using it. NULL is allowed. */
void websocket_close(struct websocket *socket);

/*
 * Replaces `message` with the next one. ETIMEDOUT at `deadline`; ECONNRESET once the socket has
 * closed, or has answered no ping within the route's patience.
 */
int websocket_receive(struct task *task, struct websocket *socket, int64_t deadline,
                      struct buf *message, struct error *error);
/* Queues a message without waiting. */
void websocket_send(struct websocket *socket, const void *bytes, size_t length, bool is_text);
/* Waits until at most `backlog` bytes are queued. */
int websocket_drain(struct task *task, struct websocket *socket, size_t backlog, int64_t deadline,
                    struct error *error);
