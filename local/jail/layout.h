/* What a sandbox sees: its own root folder, and a read-only part of the host. */
#pragma once

#include "core/base/error.h"
#include "core/base/strings.h"

/* Readies `root` for a start, whatever its earlier tenant did to it. */
int layout_prepare(const char *root, struct error *error);
/* Adds the whole bubblewrap command. `program` is an inheritable descriptor of easel-local. */
void layout_command(struct strings *argv, const char *root, const char *hostname, int program);
