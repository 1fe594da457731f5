/* Bringing to disk, in time, what a crash or a power cut must not lose. */
#pragma once

#include "fs/driver/volume.h"

/* Starts the tasks that sync the journal, and store the histories and the listings. */
void persist_start(struct volume *volume);
/* Has the pending changes synced at once. Returns a mark for persist_has_synced. */
uint64_t persist_sync(struct volume *volume);
bool persist_has_synced(const struct volume *volume, uint64_t mark);
/* At the mount's end, when no task runs. */
void persist_finish(struct task *task, struct volume *volume);
