/* What listens in a sandbox, as SERVICE_PORTS tells it. */
#pragma once

#include "core/base/pack.h"

enum { PORTS_PROGRAM_MAX = 64 };

struct port {
    uint16_t number;
    char program[PORTS_PROGRAM_MAX + 1]; /* printable; "" if it is another user's */
};

/* By number, each once. A zeroed one is empty. */
struct ports {
    struct port *items; /* to free */
    size_t count;
};

void ports_pack(struct buf *out, const struct ports *ports);
/* Replaces the list. False if the message is malformed, which leaves it empty. */
bool ports_unpack(const void *message, size_t length, struct ports *ports);
/* NULL if nothing listens there. */
const struct port *ports_find(const struct ports *ports, uint16_t number);
