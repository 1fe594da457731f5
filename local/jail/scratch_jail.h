/*
 * Work on the trees of sandboxes and images, whose files may belong to subordinate ids. It is done
 * by the machine's programs as root of a throwaway sandbox, so no link in a tree leads anywhere.
 */
#pragma once

#include "core/base/buf.h"
#include "core/base/error.h"
#include "core/task/task.h"

#define SCRATCH_JAIL_FOLDER "/bench"

/* Runs a shell line in `folder`, which it sees as SCRATCH_JAIL_FOLDER. `out` may be NULL. */
int scratch_jail_run(struct task *task, const char *folder, const char *line, struct buf *out,
                     struct error *error);
/* Copies the tree `from` to "root" in `folder`, with reflinks where the disk has them. */
int scratch_jail_copy(struct task *task, const char *from, const char *folder, struct error *error);
/* Removes a tree. What is already missing is no error. */
int scratch_jail_remove(struct task *task, const char *folder, struct error *error);
/* The same, after moving it to `discarded`, so that a crash never leaves half of it in place. */
int scratch_jail_discard(struct task *task, const char *folder, const char *discarded,
                         struct error *error);
