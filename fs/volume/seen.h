/* Which version of a file the mount last read or wrote: what tells a save from a lost update. */
#pragma once

#include "fs/volume/volume.h"

/* The file's content, open as `fd` unless it is empty, is being read, or has been written. */
void seen_note(struct node *node, int fd, bool ours);
void seen_note_mtime(struct node *node);
/*
 * What a save over `node`, or its deletion, expects to displace. Of a file never read that is what
 * the mount shows now, but a save does not expect one that appeared while the mount was looking.
 */
struct file_expectation seen_expectation(const struct node *node, bool saving);

/*
 * A path that the sandbox empties and fills again is still the path that the mount read. Each of
 * these covers all that is below a directory.
 */
void seen_note_departure(const struct dentry *name);
void seen_note_return(const struct dentry *name);
/* The sandbox has moved a node that we know to `name`. */
void seen_note_move(const struct dentry *name);
