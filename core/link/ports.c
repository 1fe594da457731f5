#include "core/link/ports.h"

#include "core/term/protocol.h"

void ports_pack(struct buf *out, const struct ports *ports)
{
    for (size_t i = 0; i < ports->count; i++) {
        pack_number(out, ports->items[i].number);
        pack_text(out, ports->items[i].program);
    }
}

bool ports_unpack(const void *message, size_t length, struct ports *ports)
{
    struct unpack in = unpack_start(message, length);
    size_t capacity = 0;
    ports->count = 0;
    for (uint16_t last = 0; in.left > 0 && !in.failed;) {
        struct port port = {.number = (uint16_t)unpack_at_most(&in, UINT16_MAX)};
        term_unpack_shown(&in, port.program, sizeof(port.program));
        in.failed |= port.number <= last;
        last = port.number;
        ports->items = mem_grow(ports->items, &capacity, ports->count + 1, sizeof(port));
        ports->items[ports->count++] = port;
    }
    if (in.failed)
        ports->count = 0;
    return !in.failed;
}

static int compare(const void *number, const void *port)
{
    return *(const uint16_t *)number - ((const struct port *)port)->number;
}

const struct port *ports_find(const struct ports *ports, uint16_t number)
{
    return ports->count == 0
               ? NULL
               : bsearch(&number, ports->items, ports->count, sizeof(struct port), compare);
}
