/* libwebsockets on the loop: one context, and a virtual host for each way of connecting. */
#pragma once

#include "client/net/route.h"
#include "client/net/url.h"
#include "core/base/strings.h"
#include "core/task/task.h"

#include <libwebsockets.h>

struct dialer;

/* The context is made at the first dial, since it takes 30 ms. */
NEVER_NULL struct dialer *dialer_new(uv_loop_t *loop);
void dialer_close(struct task *task, struct dialer *dialer);

/*
 * Fills in the context and virtual host for a route, and lists the addresses to try in turn.
 * `callback` must be the same each time. Names are resolved here, off the loop.
 */
int dialer_prepare(struct task *task, struct dialer *dialer, lws_callback_function *callback,
                   const struct route *route, struct lws_client_connect_info *info,
                   struct strings *addresses, struct error *error);
