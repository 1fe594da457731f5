/* The listings of one mount, kept for the next, which serves them as last seen and revalidates. */
#pragma once

#include "fs/volume/volume.h"

void snapshot_save(const struct volume *volume);
/* Uses it up, since it would be wrong after a crash. */
void snapshot_load(struct volume *volume);
