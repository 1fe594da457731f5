/* Patterns for what a copy leaves out, as in a .gitignore without '!'. */
#pragma once

#include "core/base/strings.h"

/* `path` is relative to the top of the copy. `patterns` may be NULL. */
bool exclusion_covers(const struct strings *patterns, const char *path, bool is_directory);
