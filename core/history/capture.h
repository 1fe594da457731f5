/* What the history knows of one path at one time. */
#pragma once

#include "core/base/pack.h"

enum { CAPTURE_SIZE_MAX = 16 << 20 };

/* The values of these enumerations are stored, and travel between versions. */

enum capture_type {
    CAPTURE_ABSENT,
    CAPTURE_FILE,
    CAPTURE_DIRECTORY,
    CAPTURE_SYMLINK, /* its content is its target */
    CAPTURE_OMITTED, /* something is there, and is not stored */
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
struct capture {
    enum capture_type type;
    enum omission omission;
    uint32_t mode;
    uint32_t size;
    uint64_t hash[2];
};

struct capture capture_of(enum capture_type type, uint32_t mode, const struct buf *content);
struct capture capture_omitted(enum omission omission);

bool capture_has_content(const struct capture *capture);
bool capture_is_omitted_as(const struct capture *capture, enum omission omission);
/* Whatever their modes. */
bool capture_same_content(const struct capture *a, const struct capture *b);
bool capture_equals(const struct capture *a, const struct capture *b);

void capture_pack(struct buf *out, const struct capture *capture);
struct capture capture_unpack(struct unpack *in);
