/* What follows from the sandbox's answer to one change. */
#pragma once

#include "fs/volume/outbox.h"

/* It is removed, parked, or passed to the collector. */
void settle_change(struct task *task, struct volume *volume, struct change *change,
                   const struct file_result *result);
