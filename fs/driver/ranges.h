/* Reading a large file piece by piece, ahead of a reader that goes straight on. */
#pragma once

#include "fs/driver/volume.h"

/* A larger file gives EFBIG. */
#define RANGES_SIZE_LIMIT (UINT64_C(256) << 30)

/* Starts fetching what is missing of these bytes. The file is where the mount shows it. */
void ranges_fetch(struct node *node, const struct demand *demand, uint64_t offset, uint64_t size);
