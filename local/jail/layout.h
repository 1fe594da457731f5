/* What a sandbox sees: its own root folder, and a read-only part of the host or an image. */
#pragma once

#include "core/base/error.h"
#include "core/base/strings.h"
#include "local/common/control.h"

struct layout {
    const char *folder; /* the sandbox's, with "root" in it */
    const char *hostname;
    enum view view;
    const char *image; /* the unpacked one, for an overlay */
};

#define LAYOUT_ADD(argv, ...)                                                                      \
    strings_add_all(argv, (char *const *)(const char *[]){__VA_ARGS__, NULL})

/* Readies the folder for a start, whatever its earlier tenant did to it. */
int layout_prepare(const struct layout *layout, struct error *error);
/* Adds bubblewrap's arguments. `program` is an inheritable descriptor of easel-local. */
void layout_add_sandbox(struct strings *argv, const struct layout *layout, int program);
/* Adds those for a root with nothing but the machine's programs, and for all capabilities. */
void layout_add_scratch_jail(struct strings *argv);
