/* Finding `path:line` in a terminal's text, and what it names under a sandbox's root. */
#pragma once

#include "core/base/strings.h"

enum { LOCATION_FINDER_MOST = 200 };

/* Lists the newest, newest first and each once, as "path:line". It reads Python's form too. */
void location_finder_list(const char *text, struct strings *locations);
/* `path`, taken from `directory`, as a checked path below `root`; NULL if it leads elsewhere. */
char *location_finder_resolve(const char *root, const char *directory, const char *path);
