/* Fetching a sandbox's files and trees into a local directory. */
#pragma once

#include "client/copy/transfer.h"

/* Copies `remote`, which is as `entry` says, to `local` under `top`. A tree's `local` may be "". */
int download_run(struct task *task, struct transfer *transfer, const char *remote,
                 const struct file_entry *entry, int top, const char *local, struct error *error);
