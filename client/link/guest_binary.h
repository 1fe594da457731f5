/* The builds of easel-guest that came with this easel. */
#pragma once

#include "core/base/buf.h"
#include "core/base/error.h"

struct guest_binary {
    struct buf content;
    char *name; /* to install it under; it holds a hash of the content */
};

/* `machine` is as `uname -m` prints it. ENOTSUP if there is no build for that. */
int guest_binary_load(const char *machine, struct guest_binary *binary, struct error *error);
void guest_binary_free(struct guest_binary *binary);
