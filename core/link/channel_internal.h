/* What session.c and channel.c share. Not for use outside this folder. */
#pragma once

#include "core/link/channel.h"
#include "core/wire/wire.h"

struct channel_set {
    struct list channels;
    struct error outage; /* its code is 0 while there is none */
    int64_t outage_since;
};

struct channel {
    struct wire_stream *stream;
    struct channel_set *set; /* NULL once the session has been freed */
    struct list_link in_set;
    struct condition changed;
    int64_t outage_limit_ms;
};

NEVER_NULL struct channel *channel_new(struct channel_set *set, struct wire_stream *stream);
