/* Ending changes that will never reach the sandbox, without losing their data. */
#pragma once

#include "fs/volume/outbox.h"

/* Removes it unsent. A save goes to the conflicts, and the tree back to what the sandbox has. */
int giveup_change(struct volume *volume, struct change *change, struct error *error);
int giveup_held(struct volume *volume, struct error *error);
