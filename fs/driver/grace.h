/*
 * A grace period for programs that have just opened a small file: if the sandbox changes it, they
 * finish reading the version that they opened. The kernel keeps a file's size and its pages apart,
 * and shows zeros if the size changes under a read.
 */
#pragma once

#include "fs/driver/volume.h"

/* What the file showed before the change. */
struct grace {
    struct buf bytes;
    int64_t mtime;
    int64_t ctime;
};

/* The sandbox's change is about to be shown. Does nothing unless the file was just opened. */
void grace_begin(struct node *node);
/* NULL unless the file is in a grace period. Whoever would open or change it must then wait. */
const struct grace *grace_of(const struct node *node);
void grace_end(struct node *node);
/* A lock or a sync promises that the sandbox's changes show. */
void grace_end_all(struct volume *volume);
