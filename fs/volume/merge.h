/* Taking what the sandbox says into the tree, except where a local change is newer. */
#pragma once

#include "fs/volume/volume.h"

/* `asked` and `era` are the tree's clock and the volume's era when the listing was asked for. */
void merge_listing(struct node *directory, const struct files_listing *listing, uint64_t asked,
                   uint64_t era);
void merge_change(struct volume *volume, const struct files_change *change);
/* Asks again about a name whose news was ignored, if the reason for that has passed. */
void merge_settle_doubt(struct dentry *name);
/* A regular file turned out to be as `entry` says when it was read. */
void merge_read_file(struct node *node, const struct file_entry *entry);
