/* What the history knows of one path at one time. */
#pragma once

#include "core/base/pack.h"

enum { REVISION_SIZE_MAX = 16 << 20 };

/* The values of these enumerations are stored, and travel between versions. */

enum revision_type {
    REVISION_ABSENT,
    REVISION_FILE,
    REVISION_DIRECTORY,
    REVISION_SYMLINK, /* its content is its target */
    REVISION_OMITTED, /* something is there, and is not stored */
};

enum omission {
    OMISSION_GIT,
    OMISSION_IGNORED,
    OMISSION_LARGE,
    OMISSION_UNREADABLE,
    OMISSION_SPECIAL,
    OMISSION_EARLY, /* the baseline has not reached it */
    OMISSION_LOST,  /* the store no longer has it */
};

/* What does not apply to its type is zero. */
struct revision {
    enum revision_type type;
    enum omission omission;
    uint32_t mode;
    uint32_t size;
    uint64_t hash[2];
};

struct revision revision_of(enum revision_type type, uint32_t mode, const struct buf *content);
struct revision revision_omitted(enum omission omission);

bool revision_has_content(const struct revision *revision);
bool revision_is_omitted_as(const struct revision *revision, enum omission omission);
/* Whatever their modes. */
bool revision_same_content(const struct revision *a, const struct revision *b);
bool revision_equals(const struct revision *a, const struct revision *b);

void revision_pack(struct buf *out, const struct revision *revision);
struct revision revision_unpack(struct unpack *in);
