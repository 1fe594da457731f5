/* Looking at one file. Paths are relative to `folder`, and a final symlink is never followed. */
#pragma once

#include "core/base/buf.h"
#include "core/files/entry.h"

#include <sys/stat.h>

struct place {
    int folder;
    const char *name;
};

/* These three leave out a symlink's target. */
struct file_entry look_at_place(struct place place);
struct file_entry look_describe(const struct stat *status);
struct file_entry look_at_open(int fd);
/* FILE_ABSENT where it cannot be reached. Free it with message_free_entry. */
struct file_entry look_at(int folder, const char *path);

/* These return 0 or a negative errno. */

/* Opens a regular file for reading: EINVAL for any other kind, which is never opened. */
int look_open(int folder, const char *path, int *fd);
/* Replaces `content` with a file of under `limit` bytes (else EFBIG), read while it held still. */
int look_read_whole(int folder, const char *path, size_t limit, struct file_entry *entry,
                    struct buf *content);
