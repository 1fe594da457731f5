/* Keeping the memory that a sandbox's names take within a limit. */
#pragma once

#include "fs/volume/volume.h"

/*
 * About 600,000 names. Past it a directory cannot be listed (EOVERFLOW), unless unused ones can be
 * forgotten.
 */
enum { ROOM_WEIGHT_LIMIT = 256 << 20 };

/* Whether these names fit into the directory `node`. It may forget unused ones elsewhere. */
bool room_make(struct node *node, const struct files_child *children, size_t count);
