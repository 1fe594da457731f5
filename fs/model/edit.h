/*
 * The user's changes to names, modes and times. Each enters the journal and then the view, or fails
 * and does neither. The caller has checked that it makes sense.
 */
#pragma once

#include "fs/model/revision.h"

/* Acts only in the view. */
NEVER_NULL struct node *edit_new_node(struct dentry *name, enum file_type type, uint32_t mode);

/*
 * The file has a revision with this body, of the kind REVISION_NEW or REVISION_APPEND, and reaches
 * the sandbox when that is published.
 */
int edit_create(struct dentry *name, uint32_t mode, enum revision_kind kind, uint64_t body,
                const struct author *author);
int edit_mkdir(struct dentry *name, uint32_t mode, const struct author *author);
int edit_symlink(struct dentry *name, const char *target, const struct author *author);
int edit_link(struct node *node, struct dentry *name, const struct author *author);
int edit_unlink(struct dentry *name, const struct author *author);
int edit_rmdir(struct dentry *name, const struct author *author);
int edit_rename(struct dentry *from, struct dentry *to, const struct author *author);
int edit_chmod(struct node *node, uint32_t mode, const struct author *author);
int edit_touch(struct node *node, int64_t mtime, const struct author *author);
/* Whether that rename would take the old content from the sandbox before the new is there. */
bool edit_renames_revision_alone(const struct dentry *from, const struct dentry *to);
