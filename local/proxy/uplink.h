/* How this machine reaches the world: through which proxy, and trusting which authorities. */
#pragma once

#include "core/base/strings.h"
#include "local/common/json.h"
#include "local/egress/destination.h"

#include <openssl/types.h>

struct uplink;

/* The machine's own proxy. */
struct relay {
    struct destination address;
    char *authorization; /* for its Proxy-Authorization, or NULL; to free */
};

/* It starts out with the host's own variables. */
NEVER_NULL struct uplink *uplink_new(void);
void uplink_free(struct uplink *uplink);
/*
 * Takes a caller's {ca_file, https_proxy, http_proxy, no_proxy}. NULL changes nothing. One that has
 * none of the variables, as a mount under systemd, leaves them as they were.
 */
void uplink_set(struct uplink *uplink, const cJSON *settings);

/* NULL for the system's authorities. */
const char *uplink_ca_file(const struct uplink *uplink);
/* 1 and the relay that leads to `destination`, 0 to go directly, or an error. */
int uplink_relay(const struct uplink *uplink, const struct destination *destination,
                 struct relay *relay, struct error *error);
/* The client's side of a TLS connection that accepts only a certificate for `host`. */
int uplink_new_tls(struct uplink *uplink, const char *host, SSL **tls, struct error *error);
/* Sets the variables that make another program take the same way. */
void uplink_export(const struct uplink *uplink, struct strings *environment);
