/* Fetching the sandbox's new versions of files that were saved lately, for fs/model/audit.h. */
#pragma once

#include "fs/driver/volume.h"

/* A task; its argument is the volume. */
void auditor_run(struct task *task, void *argument);
/* Where no changes are pushed, lists the directories of the last saves. It wakes nothing. */
void auditor_look(struct task *task, struct volume *volume);
/* Whether a sync has to wait for it. */
bool auditor_is_busy(const struct volume *volume);
