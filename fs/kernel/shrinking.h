/*
 * Reads of a file that the sandbox has shortened, where no grace period (fs/driver/grace.h) covers
 * them. The kernel takes a short answer for the file's end only if it has heard nothing about the
 * file since it asked; else it pads with zeros up to the size that it knew.
 */
#pragma once

#include "fs/kernel/call.h"

/*
 * Whether a read that would get `size` bytes must fail instead. As a rule it is a read-ahead, which
 * the kernel repeats without telling the program.
 */
bool shrinking_refuses(const struct call *call, size_t size);
/*
 * Whether a new handle is to read past the kernel's cache, since the sandbox keeps rewriting a
 * large file. That is not the rule, because such a handle cannot be mapped shared.
 */
bool shrinking_needs_direct(struct node *node);
