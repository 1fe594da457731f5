/* Getting the bytes here that a request needs. After a 0 they can be had from content_read. */
#pragma once

#include "fs/driver/volume.h"

/* For opening it to read: a small file comes whole. */
int reader_need_open(struct node *node, const struct demand *demand);
int reader_need_range(struct node *node, const struct demand *demand, uint64_t offset,
                      uint64_t size);
int reader_need_whole(struct node *node, struct demand *demand);
