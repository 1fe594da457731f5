/* What edit.c, edit_rename.c and vacated.c share. */
#pragma once

#include "fs/model/edit.h"
#include "fs/model/pending.h"

void edit_touch_parent(const struct dentry *name);
/* A revision travels apart, so a change describes the file without it. */
struct change *edit_prepare(enum file_operation_kind kind, struct dentry *name, struct node *node);
int edit_check_length(const struct dentry *name);
void edit_copy_history(const struct dentry *from, const struct dentry *to);
/* A program that has read the file may yet save under this name. */
void edit_end_history(const struct dentry *name);
int edit_unlink_remotely(struct dentry *name, const struct author *author);
void edit_drop_name(struct dentry *name);
/* What is being appended to a file goes under a name that stays. */
int edit_end_partial_elsewhere(struct dentry *name);
