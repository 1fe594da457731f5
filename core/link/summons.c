#include "core/link/summons.h"

#include "core/base/pack.h"
#include "core/base/path.h"

enum { SUMMONS_VERSION = 1 };

void summons_pack(struct buf *out, const struct summons *summons)
{
    pack_number(out, SUMMONS_VERSION);
    pack_text(out, summons->sandbox);
    pack_text(out, summons->root);
    pack_number(out, (uint64_t)summons->idle_ms);
}

int summons_unpack(const struct buf *message, struct summons *summons, struct error *error)
{
    struct unpack in = unpack_start(message->data, message->length);
    const uint64_t version = unpack_number(&in);
    summons->sandbox = unpack_text(&in, PATH_NAME_LIMIT);
    summons->root = unpack_text(&in, PATH_LENGTH_LIMIT);
    summons->idle_ms = (int64_t)unpack_at_most(&in, INT64_MAX / 4);
    if (version != SUMMONS_VERSION || !unpack_done(&in) || summons->root[0] != '/')
        return error_set(error, EPROTO,
                         "the gateway is from another version of easel: install the same on both");
    return 0;
}

void summons_free(struct summons *summons)
{
    free(summons->sandbox);
    free(summons->root);
    *summons = (struct summons){0};
}
