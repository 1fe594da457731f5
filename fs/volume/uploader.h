/* Sending the journal to the sandbox, one batch at a time. */
#pragma once

#include "fs/volume/volume.h"

/* A task; its argument is the volume. */
void uploader_run(struct task *task, void *argument);
/* Works out which changes are held back by parked ones. */
void uploader_sort(struct volume *volume);
