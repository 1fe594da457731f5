/* The one sandbox that a gateway stands for. It knows nothing until the first link names it. */
#pragma once

#include "core/net/websocket.h"

struct canvas;

/* `is_new_machine`: nothing on this disk is older than this process. */
int canvas_open(uv_loop_t *loop, bool is_new_machine, struct canvas **canvas, struct error *error);
/* Ends its links, telling each client that the gateway is going. NULL is allowed. */
void canvas_close(struct task *task, struct canvas *canvas);
/* Takes over `socket`, on which `request` has come, and joins it to a guest in the background. */
void canvas_serve(struct canvas *canvas, struct websocket *socket, const struct buf *request);
/* Returns 0 once the sandbox has been quiet for as long as its clients ask. */
int canvas_await_idle(struct task *task, struct canvas *canvas);
