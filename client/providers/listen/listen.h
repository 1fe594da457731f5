/* A sandbox whose gateway dials in to `easel listen`, which other processes reach on a socket. */
#pragma once

#include "client/sandbox/kind.h"

/* In the provider's runtime directory. The lock is held while a gateway is connected. */
#define LISTEN_SOCKET "links"
#define LISTEN_GATEWAY_LOCK "gateway.lock"

struct listen_settings {
    char *address;
    char *cert_file;
    char *key_file;
};

extern const struct provider_kind listen_kind;
