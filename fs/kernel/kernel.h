/* The FUSE session. */
#pragma once

#include "fs/top.h"

struct kernel;

/* Fills in the callbacks of `host`, and serves nothing until kernel_mount. */
NEVER_NULL struct kernel *kernel_new(uv_loop_t *loop, struct volume_host *host);
int kernel_mount(struct kernel *kernel, struct top *top, const char *point, struct error *error);
/* Answers every request that has been made so far, or sets it waiting. */
void kernel_drain(struct kernel *kernel);
/* EBUSY while a program is using the mount. */
int kernel_unmount(struct task *task, struct kernel *kernel, struct error *error);
/* Whether the file system is still mounted. `ended` is signalled when that ends. */
bool kernel_is_mounted(const struct kernel *kernel);
struct condition *kernel_ended(struct kernel *kernel);
/* Fails the requests that are waiting and detaches the mount, in use or not. */
void kernel_stop(struct task *task, struct kernel *kernel);
void kernel_free(struct kernel *kernel);
