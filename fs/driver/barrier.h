/* Waiting for a lock file (fs/model/barrier.h), and sending a run of them in few batches. */
#pragma once

#include "fs/driver/volume.h"

struct barrier;

/* `*barrier` is NULL at first. On success `*node` is the new file, and the barrier is over. */
int barrier_need(struct barrier **barrier, struct dentry *name, uint32_t mode,
                 const struct author *author, struct node **node);
/* For a request that ends without the lock. NULL is allowed. */
void barrier_abandon(struct volume *volume, struct barrier *barrier);

/*
 * For the sender. Just after a lock was made, it gives the next one a moment to join the batch. git
 * takes several in a row: each then costs one round trip, and the sandbox's git, which has no round
 * trips to wait for, does not always get in between.
 */
void barrier_await_next(struct task *task, struct volume *volume);
/* The sandbox has made this lock file. */
void barrier_note_lock(struct node *node);
