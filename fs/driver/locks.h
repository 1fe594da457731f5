/*
 * Locks across the link. While programs here hold any lock on a file, the guest holds one exclusive
 * lock of each family on it. Offline and without the guest, locks hold on this computer alone.
 */
#pragma once

#include "fs/driver/volume.h"
#include "fs/model/locks.h"

/* NULL while the file has no locks and nobody asks for one. */
const struct lock_table *locks_table(const struct node *node);

/* These bracket a request for a lock. */
void locks_begin_asking(struct node *node);
void locks_end_asking(struct node *node);
/* Between them: 0 if a lock may be granted now, and EAGAIN if the sandbox holds one. */
int locks_need(struct node *node, const struct demand *demand);

/* For a lock that may be granted, or for LOCK_NONE. */
void locks_set(struct node *node, const struct lock *lock);
void locks_close(struct node *node, uint64_t handle);
