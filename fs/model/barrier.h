/*
 * Exclusive creation of a lock file, which the sandbox decides. It goes through the journal like
 * any change, behind all the others, so that a lock whose maker gave up waiting, or died, is always
 * removed again.
 */
#pragma once

#include "fs/model/pending.h"

bool barrier_applies(const char *name);
/* `barrier` is zeroed, and stays in place until barrier_end. */
int barrier_start(struct barrier *barrier, struct dentry *name, uint32_t mode,
                  const struct author *author);
/* Unless the lock is `taken`, it is removed again. */
void barrier_end(struct model *model, struct barrier *barrier, bool taken);
/* Takes the sandbox's answer to a FILE_CREATE. */
void barrier_settle(struct model *model, struct change *change, const struct file_result *result);
