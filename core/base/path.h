/*
 * Paths inside a sandbox's root: relative, with no leading or trailing slash and no empty, "." or
 * ".." component. The root itself is "".
 */
#pragma once

#include "core/base/error.h"

#include <stdbool.h>

enum { PATH_NAME_LIMIT = 255, PATH_LENGTH_LIMIT = 4095 };

/* The one check, for what is sent and for what comes back. EINVAL or ENAMETOOLONG. */
int path_check(const char *path, size_t length, struct error *error);
/* The same for one component. */
int path_check_name(const char *name, size_t length, struct error *error);
/* A path as typed on the command line: relative to `root`, or absolute and under it. */
int path_from_user(const char *root, const char *typed, char **path, struct error *error);

/* These serve local and absolute paths as well. */

/* Either part may be "". */
NEVER_NULL char *path_join(const char *directory, const char *name);
/* "" where there is no slash, "/" for "/name". */
NEVER_NULL char *path_parent(const char *path);
NEVER_NULL const char *path_name(const char *path);
/* What follows `directory` in `path`: "" if they are the same, NULL if `path` lies elsewhere. */
const char *path_below(const char *directory, const char *path);
/* Whether one of the directories that lead to it is named .git. */
bool path_is_under_git(const char *path);
