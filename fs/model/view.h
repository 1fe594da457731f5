/*
 * What the mount shows. At a name that a pending change claims, and of a file that is being written
 * or is claimed, that is what the user made it. Everywhere else it follows the sandbox's last word.
 */
#pragma once

#include "fs/model/model.h"

bool view_is_held(const struct dentry *name);
/* Takes the name's news, unless it is held. */
void view_follow(struct dentry *name);
/* The same, for a name at which the view may have parted from `remote`. */
void view_resume(struct dentry *name);
/* Keeps the node as it is until view_release, which accepts NULL. */
void view_claim(struct node *node);
void view_release(struct node *node);

/* Shows this version of the node's file now, even if it is claimed. */
void view_adopt(struct node *node, const struct file_entry *entry);
void view_take_directory(struct node *node, const struct file_entry *entry);
/* The sandbox has moved a file from `from` to `to`, whose news is to follow. Keeps its identity. */
void view_move(struct dentry *from, struct dentry *to);
/* Removes all below it that is not held. */
void view_empty(struct node *directory, uint64_t order);
/* Tells the kernel that a directory's names are others. */
void view_note_new_names(struct node *directory);
