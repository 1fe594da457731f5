#include "core/link/link_request.h"

#include "core/base/pack.h"
#include "core/base/path.h"

enum { REQUEST_VERSION = 1 };

void link_request_pack(struct buf *out, const struct link_request *request)
{
    pack_number(out, REQUEST_VERSION);
    pack_text(out, request->sandbox);
    pack_text(out, request->root);
    pack_number(out, (uint64_t)request->idle_ms);
}

int link_request_unpack(const struct buf *message, struct link_request *request,
                        struct error *error)
{
    struct unpack in = unpack_start(message->data, message->length);
    const uint64_t version = unpack_number(&in);
    request->sandbox = unpack_text(&in, PATH_NAME_LIMIT);
    request->root = unpack_text(&in, PATH_LENGTH_LIMIT);
    request->idle_ms = (int64_t)unpack_at_most(&in, INT64_MAX / 4);
    if (version != REQUEST_VERSION || !unpack_done(&in) || request->root[0] != '/')
        return error_set(error, EPROTO,
                         "the gateway is from another version of easel: install the same on both");
    return 0;
}

void link_request_free(struct link_request *request)
{
    free(request->sandbox);
    free(request->root);
    *request = (struct link_request){0};
}
