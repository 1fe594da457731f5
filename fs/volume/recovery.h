/* Taking over the changes that an earlier mount left in a journal. */
#pragma once

#include "fs/volume/volume.h"

/* For the outbox's journal, when it has just been opened. */
int recovery_load(struct volume *volume, struct error *error);
/* Swaps an idle journal for one that a dead mount left, if there is one. */
void recovery_adopt(struct volume *volume);
