/*
 * A file that the sandbox replaces or removes while it is open for writing here. If it is then
 * written to, it takes its name back, just as if that write had come first.
 */
#pragma once

#include "fs/volume/volume.h"

/* The sandbox is taking this name from its regular file. */
void comeback_note_loss(const struct dentry *name);
/* Whether the file has lost its name so and cannot have it back, which would lose a write. */
bool comeback_is_barred(const struct node *node);
/* Does nothing for any other file. It must not be barred. */
void comeback_take_name(struct node *node);
