/* Reading a large file piece by piece, ahead of a reader that goes straight on. */
#pragma once

#include "fs/volume/volume.h"

/* A larger file gives EFBIG. */
#define RANGES_SIZE_LIMIT (UINT64_C(256) << 30)

struct partial;

/* For opening: whether there is any hope of reading the file. */
int ranges_need_reach(struct node *node, const struct demand *demand);
int ranges_need(struct node *node, const struct demand *demand, uint64_t offset, uint64_t size);
/* Closes its descriptor unless a job is using it. NULL is allowed in both. */
void ranges_rest(struct partial *partial);
void ranges_release(struct partial *partial);
