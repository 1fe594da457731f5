/* How nodes look to the kernel, and what it may do with them. */
#pragma once

#include "fs/kernel/call.h"

/* `node` is NULL for the mount's top. */
struct stat view_stat(const struct kernel *kernel, const struct node *node);
/* With how long the kernel may believe it. */
struct fuse_entry_param view_entry(const struct kernel *kernel, struct node *node);
int view_reply_entry(struct call *call, struct node *node);
int view_reply_missing(struct call *call);
int view_reply_attributes(struct call *call);
/* What a symlink reads as, to free; NULL if it may not be read. */
char *view_target(const struct node *node);

/* The user owns everything. `wanted` is of R_OK, W_OK and X_OK. */
int view_check_access(const struct kernel *kernel, const struct node *node, int wanted);
/* Activates the call's sandbox, and waits for the listing of `directory`. */
int view_need_listing(struct call *call, struct node *directory);
/* Waits until it is known whether `directory` has `name`. `*found` is NULL if not. */
int view_need_child(struct call *call, struct node *directory, const char *name,
                    struct dentry **found);
/* Waits until what the tree says of the call's node is fresh. */
int view_need_node(struct call *call);
/* view_need_child, for a directory that is about to be changed. */
int view_need_changeable(struct call *call, struct node *directory, const char *name,
                         struct dentry **found);
