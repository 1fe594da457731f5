/* Keeping an untrusted sandbox's symlinks inside its directory. */
#pragma once

#include <stddef.h>

/*
 * What a link reads as when it lies `depth` directories below `root`, to free; NULL if it could
 * lead out. Any directory on the way down may be a link itself, so ".." is safe only at the start.
 */
char *contain_target(const char *root, const char *target, size_t depth);
