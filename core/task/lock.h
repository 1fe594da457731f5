/* Locks shared with other processes. The kernel drops one when its holder dies. */
#pragma once

#include "core/base/error.h"
#include "core/task/task.h"

/* Opens `path`, made privately if missing, and locks it. Closing `*fd` unlocks. */
int lock_acquire(struct task *task, const char *path, int64_t deadline, int *fd,
                 struct error *error);
/* The same without waiting: EAGAIN while another holds it. */
int lock_try(const char *path, int *fd, struct error *error);
/* Whether somebody holds the lock now. */
bool lock_is_held(const char *path);
