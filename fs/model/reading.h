/* Entering what is read into the history. */
#pragma once

#include "fs/model/history.h"

/*
 * The digest of what the mount shows, and its bytes if it is small and on this computer. Returns
 * whether those are text.
 */
bool reading_describe(struct node *node, struct file_expectation *digest, struct buf *bytes);
/* A program has opened the file for reading, or has read from it. `program` may be 0. */
void reading_note(struct node *node, uint64_t program);
/* Enters the sandbox's version at this name, if its bytes are here, as one that nobody has read. */
void reading_look(const struct dentry *name);
/* The file is about to change or go, and its content may be needed for a merge. */
void reading_keep(struct node *node);
/* The file has other content now. `seen`: the kernel's pages have that. */
void reading_outdate(struct node *node, bool seen);
/* The same content has another mtime. */
void reading_retime(struct node *node);
