/*
 * The local side of a copy from a sandbox. Paths are checked ones below one directory, and no
 * symlink on the way is followed, whether the sandbox has just sent it or it was there before.
 * Results are 0 or a negative errno.
 */
#pragma once

#include "core/files/draft.h"
#include "core/files/entry.h"

struct local_tree_file {
    int parent;
    struct draft draft;
};

int local_tree_make_directory(int top, const char *path, uint32_t mode);
int local_tree_make_link(int top, const char *path, const char *target);

/* Call local_tree_close whatever the result. ENOSPC at once if `size` bytes cannot fit. */
int local_tree_open(int top, const char *path, uint64_t size, struct local_tree_file *file);
/* Gives the file its name, with the entry's time and its mode less `mask`. */
int local_tree_publish(struct local_tree_file *file, const char *path,
                       const struct file_entry *entry, uint32_t mask);
void local_tree_close(struct local_tree_file *file);
