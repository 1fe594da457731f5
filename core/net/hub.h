/* libwebsockets on the loop: one context, and a virtual host for each way of connecting. */
#pragma once

#include "core/base/strings.h"
#include "core/net/route.h"
#include "core/net/url.h"
#include "core/task/task.h"

#include <libwebsockets.h>

struct hub;

/* The context is made at the first dial, since it takes 30 ms. */
NEVER_NULL struct hub *hub_new(uv_loop_t *loop);
/* Makes it now. */
int hub_start(struct hub *hub, struct error *error);
void hub_close(struct task *task, struct hub *hub);

/* For a connection that the library is about to free. */
void hub_release(struct lws *wsi);

struct hub_door {
    const char *address;   /* HOST:PORT */
    const char *cert_file; /* NULL: no TLS */
    const char *key_file;
};

/* The library's watcher of this connection's socket, or NULL. */
uv_poll_t *hub_watcher(struct lws *wsi);

/* A virtual host that listens until hub_close. lws_vhost_user gives `owner`. */
int hub_listen(struct task *task, struct hub *hub, const struct hub_door *door, void *owner,
               struct lws_vhost **host, struct error *error);

/*
 * Fills in the context and virtual host for a route, and lists the addresses to try in turn.
 * Names are resolved here, off the loop.
 */
int hub_prepare(struct task *task, struct hub *hub, const struct route *route,
                struct lws_client_connect_info *info, struct strings *addresses,
                struct error *error);
