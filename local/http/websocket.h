/* The server's end of a WebSocket. One task may receive while another sends. */
#pragma once

#include "core/task/io.h"

enum { WEBSOCKET_MESSAGE_LIMIT = 1024 * 1024 };

struct websocket;

/* Takes over `io`. `early` is what arrived together with the handshake. */
NEVER_NULL struct websocket *websocket_new(struct io *io, const void *early, size_t early_size);
/* Says goodbye ("going away" if the task is cancelled) and frees it. */
void websocket_close(struct task *task, struct websocket *socket);

/* The next text message, valid until the next call. Nothing is read while one is waiting. */
int websocket_receive(struct task *task, struct websocket *socket, int64_t deadline,
                      const char **text);
/* Returns once the kernel has taken the message. */
int websocket_send(struct task *task, struct websocket *socket, const char *text, size_t length);
/* Sends a ping, which fails soon after the peer has gone even if nothing is being read. */
int websocket_probe(struct task *task, struct websocket *socket);
