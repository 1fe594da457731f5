/* Bringing the versions that changes displaced unseen to this computer, to be merged or listed. */
#pragma once

#include "fs/driver/volume.h"

/* A task; its argument is the volume. */
void collector_run(struct task *task, void *argument);
/* Writes a version that the sandbox keeps to a new body, which the caller removes and closes. */
int collector_fetch(struct task *task, struct volume *volume, enum access_intent intent,
                    struct files_kept_id id, uint64_t *body, int *fd, struct error *error);
