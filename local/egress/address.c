#include "local/egress/address.h"

#include "core/base/mem.h"
#include "core/base/text.h"

#include <arpa/inet.h>
#include <string.h>

enum scope { PUBLIC, PRIVATE, NEVER, EMBEDS_AT_2, EMBEDS_AT_12 };

struct range {
    uint8_t start[16];
    size_t bits;
    enum scope scope;
};

/* In both tables the first match counts, and the last row matches all. */

static const struct range ranges_v4[] = {
    {{0}, 8, NEVER},          {{127}, 8, NEVER},          {{169, 254}, 16, NEVER},
    {{224}, 3, NEVER},        {{10}, 8, PRIVATE},         {{100, 64}, 10, PRIVATE},
    {{172, 16}, 12, PRIVATE}, {{192, 0, 0}, 24, PRIVATE}, {{192, 168}, 16, PRIVATE},
    {{198, 18}, 15, PRIVATE}, {{0}, 0, PUBLIC},
};

static const struct range ranges_v6[] = {
    {{[10] = 0xff, 0xff}, 96, EMBEDS_AT_12},   /* mapped */
    {{0, 0x64, 0xff, 0x9b}, 96, EMBEDS_AT_12}, /* NAT64 */
    {{0x20, 0x02}, 16, EMBEDS_AT_2},           /* 6to4 */
    {{0x20, 0x01, 0, 0}, 32, NEVER},           /* Teredo */
    {{0x20}, 3, PUBLIC},
    {{0xfc}, 7, PRIVATE},
    {{0}, 0, NEVER},
};

static bool holds(const struct range *range, const uint8_t *bytes)
{
    const size_t whole = range->bits / 8;
    const size_t rest = range->bits % 8;
    return memcmp(bytes, range->start, whole) == 0 &&
           (bytes[whole] ^ range->start[whole]) >> (8 - rest) == 0;
}

static enum scope look_up(const struct range *range, const uint8_t *bytes)
{
    while (!holds(range, bytes))
        range++;
    return range->scope;
}

static enum scope scope_of(const char *address)
{
    uint8_t bytes[16];
    if (inet_pton(AF_INET, address, bytes) == 1)
        return look_up(ranges_v4, bytes);
    if (inet_pton(AF_INET6, address, bytes) != 1)
        return NEVER;
    const enum scope scope = look_up(ranges_v6, bytes);
    if (scope == EMBEDS_AT_2 || scope == EMBEDS_AT_12)
        return look_up(ranges_v4, bytes + (scope == EMBEDS_AT_2 ? 2 : 12));
    return scope;
}

bool address_is_permitted(const char *address, bool is_named)
{
    const enum scope scope = scope_of(address);
    return scope == PUBLIC || (scope == PRIVATE && is_named);
}

bool address_permits_name(const char *host, bool is_named)
{
    /* Resolvers take 2130706433 and 0x7f.1 for addresses too, which are then never permitted. */
    struct in_addr parsed;
    if (strchr(host, ':') || inet_aton(host, &parsed))
        return address_is_permitted(host, is_named);
    return !text_equals(host, "localhost") && !text_ends_with(host, ".localhost");
}
