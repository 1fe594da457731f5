#include "core/history/revision.h"

#include <xxhash.h>

enum { MODE_MAX = 07777 };

struct revision revision_of(enum revision_type type, uint32_t mode, const struct buf *content)
{
    const XXH128_hash_t hash = XXH3_128bits(content->data, content->length);
    return (struct revision){.type = type,
                             .mode = type == REVISION_FILE ? mode : 0,
                             .size = (uint32_t)content->length,
                             .hash = {hash.high64, hash.low64}};
}

struct revision revision_omitted(enum omission omission)
{
    return (struct revision){.type = REVISION_OMITTED, .omission = omission};
}

bool revision_has_content(const struct revision *revision)
{
    return revision->type == REVISION_FILE || revision->type == REVISION_SYMLINK;
}

bool revision_is_omitted_as(const struct revision *revision, enum omission omission)
{
    return revision->type == REVISION_OMITTED && revision->omission == omission;
}

bool revision_same_content(const struct revision *a, const struct revision *b)
{
    return a->type == b->type && a->omission == b->omission && a->size == b->size &&
           a->hash[0] == b->hash[0] && a->hash[1] == b->hash[1];
}

bool revision_equals(const struct revision *a, const struct revision *b)
{
    return revision_same_content(a, b) && a->mode == b->mode;
}

void revision_pack(struct buf *out, const struct revision *revision)
{
    pack_number(out, revision->type);
    if (revision->type == REVISION_OMITTED)
        pack_number(out, revision->omission);
    if (revision->type == REVISION_FILE || revision->type == REVISION_DIRECTORY)
        pack_number(out, revision->mode);
    if (!revision_has_content(revision))
        return;
    pack_number(out, revision->size);
    pack_number(out, revision->hash[0]);
    pack_number(out, revision->hash[1]);
}

struct revision revision_unpack(struct unpack *in)
{
    struct revision revision = {.type = (enum revision_type)unpack_at_most(in, REVISION_OMITTED)};
    if (revision.type == REVISION_OMITTED)
        revision.omission = (enum omission)unpack_at_most(in, OMISSION_LOST);
    if (revision.type == REVISION_FILE || revision.type == REVISION_DIRECTORY)
        revision.mode = (uint32_t)unpack_at_most(in, MODE_MAX);
    if (!revision_has_content(&revision))
        return revision;
    revision.size = (uint32_t)unpack_at_most(in, REVISION_SIZE_MAX);
    revision.hash[0] = unpack_number(in);
    revision.hash[1] = unpack_number(in);
    return revision;
}
