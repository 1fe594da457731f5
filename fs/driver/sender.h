/* Sending the pending changes to the sandbox: one batch at a time in each lane. */
#pragma once

#include "fs/driver/volume.h"

void sender_start(struct volume *volume);
/* Waits for the changes of `node` (NULL: all that are not held) up to `order`. */
int sender_need_sent(const struct volume *volume, const struct node *node, uint64_t order,
                     const struct demand *demand);
