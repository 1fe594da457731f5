/* Local files. What is made here is private to the user, whatever the umask. These calls block. */
#pragma once

#include "core/base/buf.h"
#include "core/base/error.h"
#include "core/base/strings.h"

/* Appends the file to `out`; EFBIG past `limit` bytes. */
int file_read(const char *path, size_t limit, struct buf *out, struct error *error);
int file_read_fd(int fd, size_t limit, struct buf *out, struct error *error);
int file_write_all(int fd, const void *bytes, size_t length, struct error *error);
/* Exactly `length` bytes at `offset`; ENODATA if the file ends first. */
int file_read_at(int fd, void *bytes, size_t length, int64_t offset, struct error *error);
int file_write_at(int fd, const void *bytes, size_t length, int64_t offset, struct error *error);
/* Readers see the whole old or the whole new content, after a power cut too. */
int file_replace(const char *path, const void *bytes, size_t length, struct error *error);
/* Opens for reading and writing, creating it if missing. `flags` adds to open's. */
int file_open_private(const char *path, int flags, int *fd, struct error *error);
/*
 * The folder that holds `path`, which is relative to `top`, as an O_PATH descriptor; or a negative
 * errno. No link on the way is followed.
 */
int file_open_parent(int top, const char *path);
/* Sets its times to now, creating it if missing. A failure is not reported. */
void file_touch(const char *path);
/* Adds the names in a directory, in no order and without "." and "..". */
int file_list(const char *path, struct strings *names, struct error *error);
int file_make_directories(const char *path, struct error *error);
/* As `mkdir -p`, with the umask's modes: for the user's own files rather than easel's. */
int file_make_open_directories(const char *path);
/*
 * Removes what it can, however deep and whatever the modes. Follows no link and crosses no mount.
 * What is already missing is no error.
 */
int file_remove_tree(const char *path, struct error *error);
/* Removes the entries whose names begin with the id of a process that has ended. */
void file_remove_abandoned(const char *folder);
/* Closes `*fd` unless it is -1, and sets it to -1. */
void file_close(int *fd);
