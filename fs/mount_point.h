/* Directories that are, or are to be, mounted on. A dead mount makes none of this fail. */
#pragma once

#include "core/base/error.h"
#include "core/task/task.h"

/* Absolute and free of symlinks, whether or not it exists. */
NEVER_NULL char *mount_point_resolve(const char *typed);
/* Whether the uppermost mount there is an easel's. `device` may be NULL. */
bool mount_point_is_ours(const char *point, dev_t *device);
/* Whether it is, and its process has gone. */
bool mount_point_is_dead(const char *point);
/* Unless it is `lazy`, EBUSY while a program is using the mount. */
int mount_point_detach(struct task *task, const char *point, bool lazy, struct error *error);
/* Clears a dead mount, makes the directory if it is missing, and insists that it is empty. */
int mount_point_prepare(struct task *task, const char *point, struct error *error);
