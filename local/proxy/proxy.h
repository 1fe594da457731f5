/* A sandbox's egress proxy. It runs in the host, and listens on a socket made inside. */
#pragma once

#include "core/task/task.h"
#include "local/proxy/uplink.h"

struct proxy;

NEVER_NULL struct proxy *proxy_new(const char *secrets_folder);
/* It must not be listening. */
void proxy_free(struct proxy *proxy);

/* Takes over `listener`. */
void proxy_listen(uv_loop_t *loop, struct proxy *proxy, int listener);
bool proxy_is_listening(const struct proxy *proxy);
/* Ends all connections too. */
void proxy_stop(struct task *task, struct proxy *proxy);

/* Copies a checked policy, and ends the connections that it treats differently. */
void proxy_set_policy(struct proxy *proxy, const cJSON *policy);
NEVER_NULL struct uplink *proxy_uplink(const struct proxy *proxy);
NEVER_NULL const cJSON *proxy_decisions(const struct proxy *proxy);
/* Appends, in PEM, the authorities that a listening proxy adds to the system's. */
void proxy_append_authorities(const struct proxy *proxy, struct buf *out);
