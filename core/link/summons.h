/* The first message on a WebSocket to a gateway: it asks for a link, which follows. */
#pragma once

#include "core/base/buf.h"
#include "core/base/error.h"

struct summons {
    char *sandbox;
    char *root;
    int64_t idle_ms; /* after so much quiet the gateway exits; 0: never */
};

void summons_pack(struct buf *out, const struct summons *summons);
/* Free `summons` whatever the result. */
int summons_unpack(const struct buf *message, struct summons *summons, struct error *error);
void summons_free(struct summons *summons);
