/*
 * Makes the kernel drop a node's attributes, or a directory's listing. Neither waits for a lock
 * that a request could hold, so they are sent from the loop and are in force before the next reply.
 * A file's pages go when it is next opened or found changed.
 */
#pragma once

#include "fs/kernel/call.h"

/* The member of struct volume_host. */
void stale_tell(void *context, struct node *node);
/* The file is about to be opened, so what the kernel has missed about it cannot wait. */
void stale_repeat(const struct kernel *kernel, const struct node *node);
