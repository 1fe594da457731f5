/*
 * git ties a worktree to its repository by absolute paths, in a `.git` file and in
 * `worktrees/NAME/gitdir`. Below the kernel these *links* hold the sandbox's paths, and programs
 * here see the mount's. Only while one is being written does it hold what the program wrote.
 *
 * Each function does nothing for another node. Those that return a result may ask to wait.
 */
#pragma once

#include "fs/kernel/call.h"

/* The kernel may keep neither the size nor the pages of a link. */
bool worktrees_is_link(const struct node *node);
/* Its size as shown, if its content is here; else its size in the sandbox. */
uint64_t worktrees_size(struct node *node);
/* Before a stat, after which git reads just that many bytes. It never fails. */
int worktrees_need_size(struct call *call, struct node *node);
/* The handler of a read from a link. */
int worktrees_read(struct call *call);
/* Before a change that keeps some of its content. */
int worktrees_need_editable(struct call *call);
/* Before what was written is published. */
void worktrees_finish(struct call *call, struct node *node);
/* Before `node` is renamed to the call's other name, which may make it a link. */
int worktrees_need_renamable(struct call *call, struct node *node);
