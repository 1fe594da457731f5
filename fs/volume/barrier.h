/*
 * Exclusive creation of a lock file. It goes through the journal like any change, behind all the
 * others, so that a lock whose maker gave up waiting, or died, is always removed again.
 */
#pragma once

#include "fs/volume/outbox.h"

struct barrier;

bool barrier_applies(const char *name);
/* `*barrier` is NULL at first. On success `*node` is the new file, and the barrier is over. */
int barrier_need(struct barrier **barrier, struct node *directory, const char *name, uint32_t mode,
                 struct node **node);
/* For a request that ends without the lock. NULL is allowed. */
void barrier_abandon(struct barrier *barrier);

/*
 * For the uploader. Just after a lock was made, it gives the next one a moment to join the batch.
 * git takes several in a row: each then costs one round trip, and the sandbox's git, which has no
 * round trips to wait for, does not always get in between.
 */
void barrier_await_next(struct task *task, struct volume *volume);

/* For the outbox. */
void barrier_settle(struct volume *volume, struct change *change, const struct file_result *result);
void barrier_answer(struct change *change, int refusal);
