/*
 * The user's changes to names, modes and times. Each enters the journal and then the tree, or fails
 * and does neither. The caller has checked that it makes sense.
 */
#pragma once

#include "fs/volume/volume.h"

int64_t edit_now(void);
/* These two act only in the tree. */
void edit_touch_parent(struct dentry *name);
NEVER_NULL struct node *edit_new_node(struct dentry *name, enum file_type type, uint32_t mode);

/* The file has a revision, and reaches the sandbox when that is published. */
int edit_create(struct dentry *name, uint32_t mode, struct demand *demand);
int edit_mkdir(struct dentry *name, uint32_t mode);
int edit_symlink(struct dentry *name, const char *target);
int edit_link(struct node *node, struct dentry *name);
/* Makes the sandbox's `name` a link of the file that it has for `node`. */
int edit_link_remotely(struct node *node, struct dentry *name, struct error *error);
int edit_unlink(struct dentry *name);
int edit_rmdir(struct dentry *name);
int edit_rename(struct dentry *from, struct dentry *to);
int edit_chmod(struct node *node, uint32_t mode);
int edit_touch(struct node *node, int64_t mtime);
