/* Opening the proxy's connection to a server. EPERM where its address is not permitted. */
#pragma once

#include "core/net/peer.h"
#include "local/proxy/uplink.h"

/* A zeroed one is closed. */
struct line {
    struct peer *peer;
    struct destination destination;
    bool is_relayed; /* `peer` is the machine's proxy, which wants each request's whole URL */
    char *relay_authorization;
    bool has_served; /* an earlier request */
};

/* For bytes of any kind. `is_named`: the host was declared by its exact name. */
int dial_tunnel(struct task *task, const struct uplink *uplink,
                const struct destination *destination, bool is_named, struct line *line,
                struct error *error);
/* For HTTP requests. A secure one has the server's certificate verified. */
int dial_server(struct task *task, struct uplink *uplink, const struct destination *destination,
                bool is_named, struct line *line, struct error *error);
void dial_hang_up(struct line *line);
