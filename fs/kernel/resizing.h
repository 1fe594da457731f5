/*
 * Keeps the kernel from showing zeros while the sandbox changes the size of an open file, where no
 * grace period (fs/driver/grace.h) does.
 */
#pragma once

#include "fs/kernel/call.h"

/*
 * For a read that would get `size` bytes: 0, DEMAND_WAIT or EIO. The kernel takes a short answer
 * for the file's end only if it has heard nothing about the file since it asked; else it pads up to
 * the size that it knew. What fails is as a rule a read-ahead, which it repeats without a word.
 */
int resizing_check_read(const struct call *call, size_t size);
/* Every read that has to wait is noted, and every call when it ends. */
void resizing_note_waiting(struct call *call);
void resizing_end_call(const struct call *call);
/*
 * Whether a call must not be told the file's new size yet. The kernel would wait for the reads that
 * are under way, and then cut what they brought to a size that is old by that time.
 */
bool resizing_delays(const struct call *call);
/*
 * Whether a new handle is to read past the kernel's cache, since the sandbox keeps rewriting a
 * large file. That is not the rule, because such a handle cannot be mapped shared.
 */
bool resizing_needs_direct(struct node *node);
