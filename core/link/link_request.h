/* The first message on a WebSocket to a gateway: it asks for a link, which follows. */
#pragma once

#include "core/base/buf.h"
#include "core/base/error.h"

struct link_request {
    char *sandbox;
    char *root;
    int64_t idle_ms; /* after so much quiet the gateway exits; 0: never */
};

void link_request_pack(struct buf *out, const struct link_request *request);
/* Free `request` whatever the result. */
int link_request_unpack(const struct buf *message, struct link_request *request,
                        struct error *error);
void link_request_free(struct link_request *request);
