/*
 * The local side of a copy from a sandbox. Paths are checked ones below one directory, and no
 * symlink on the way is followed, whether the sandbox has just sent it or it was there before.
 * Results are 0 or a negative errno.
 */
#pragma once

#include "core/files/draft.h"
#include "core/files/entry.h"

struct landing_file {
    int parent;
    struct draft draft;
};

int landing_make_directory(int top, const char *path, uint32_t mode);
int landing_make_link(int top, const char *path, const char *target);

/* Call landing_close whatever the result. ENOSPC at once if `size` bytes cannot fit. */
int landing_open(int top, const char *path, uint64_t size, struct landing_file *file);
/* Gives the file its name, with the entry's time and its mode less `mask`. */
int landing_publish(struct landing_file *file, const char *path, const struct file_entry *entry,
                    uint32_t mask);
void landing_close(struct landing_file *file);
