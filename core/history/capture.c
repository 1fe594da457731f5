#include "core/history/capture.h"

#include <xxhash.h>

enum { MODE_MAX = 07777 };

struct capture capture_of(enum capture_type type, uint32_t mode, const struct buf *content)
{
    const XXH128_hash_t hash = XXH3_128bits(content->data, content->length);
    return (struct capture){.type = type,
                            .mode = type == CAPTURE_FILE ? mode : 0,
                            .size = (uint32_t)content->length,
                            .hash = {hash.high64, hash.low64}};
}

struct capture capture_omitted(enum omission omission)
{
    return (struct capture){.type = CAPTURE_OMITTED, .omission = omission};
}

bool capture_has_content(const struct capture *capture)
{
    return capture->type == CAPTURE_FILE || capture->type == CAPTURE_SYMLINK;
}

bool capture_is_omitted_as(const struct capture *capture, enum omission omission)
{
    return capture->type == CAPTURE_OMITTED && capture->omission == omission;
}

bool capture_same_content(const struct capture *a, const struct capture *b)
{
    return a->type == b->type && a->omission == b->omission && a->size == b->size &&
           a->hash[0] == b->hash[0] && a->hash[1] == b->hash[1];
}

bool capture_equals(const struct capture *a, const struct capture *b)
{
    return capture_same_content(a, b) && a->mode == b->mode;
}

void capture_pack(struct buf *out, const struct capture *capture)
{
    pack_number(out, capture->type);
    if (capture->type == CAPTURE_OMITTED)
        pack_number(out, capture->omission);
    if (capture->type == CAPTURE_FILE || capture->type == CAPTURE_DIRECTORY)
        pack_number(out, capture->mode);
    if (!capture_has_content(capture))
        return;
    pack_number(out, capture->size);
    pack_number(out, capture->hash[0]);
    pack_number(out, capture->hash[1]);
}

struct capture capture_unpack(struct unpack *in)
{
    struct capture capture = {.type = (enum capture_type)unpack_at_most(in, CAPTURE_OMITTED)};
    if (capture.type == CAPTURE_OMITTED)
        capture.omission = (enum omission)unpack_at_most(in, OMISSION_LOST);
    if (capture.type == CAPTURE_FILE || capture.type == CAPTURE_DIRECTORY)
        capture.mode = (uint32_t)unpack_at_most(in, MODE_MAX);
    if (!capture_has_content(&capture))
        return capture;
    capture.size = (uint32_t)unpack_at_most(in, CAPTURE_SIZE_MAX);
    capture.hash[0] = unpack_number(in);
    capture.hash[1] = unpack_number(in);
    return capture;
}
