/* The name that a guest binary is installed under: "easel-guest-" and a hash of its content. */
#pragma once

#include "core/base/buf.h"

#define GUEST_NAME_PREFIX "easel-guest"
/* An upload that is not yet checked has a name with this prefix. */
#define GUEST_UPLOAD_PREFIX "upload-"
/* What `easel-guest install` prints when it has succeeded. */
#define GUEST_INSTALLED "easel-guest is installed"

enum { GUEST_SIZE_MAX = 32 * 1024 * 1024 };

NEVER_NULL char *guest_name_of(const struct buf *binary);
