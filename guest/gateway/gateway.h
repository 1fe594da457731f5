/* The one sandbox that a gateway stands for. It knows nothing until the first link names it. */
#pragma once

#include "core/net/websocket.h"

struct gateway;

/* `is_new_machine`: nothing on this disk is older than this process. */
int gateway_open(uv_loop_t *loop, bool is_new_machine, struct gateway **gateway,
                 struct error *error);
/* Ends its links, telling each client that the gateway is going. NULL is allowed. */
void gateway_close(struct task *task, struct gateway *gateway);
/* Takes over `socket`, on which `request` has come, and joins it to a guest in the background. */
void gateway_serve(struct gateway *gateway, struct websocket *socket, const struct buf *request);
/* Returns 0 once the sandbox has been quiet for as long as its clients ask. */
int gateway_await_idle(struct task *task, struct gateway *gateway);
