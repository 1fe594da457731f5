/* What a sandbox says about its directories, by whichever way it is reached. */
#pragma once

#include <stddef.h>

#include "core/files/entry.h"

/*
 * Something in a watched directory is now as `entry` says, which may be FILE_ABSENT. A change of a
 * directory's content is followed by a change for that directory itself ("" too).
 */
struct files_change {
    const char *path;
    struct file_entry entry;
    bool written; /* its bytes were modified under this name, even if the stamp is the same */
    const char
        *moved_from;  /* it was renamed from there, which has a change of its own later; or NULL */
    const void *body; /* all entry.size bytes of a tiny file, when they came along; or NULL */
};

struct files_child {
    const char *name;
    struct file_entry entry;
};

/* One directory, whole, as it was at some moment of the call and after its watch began. */
struct files_listing {
    const char *path;
    int refusal;  /* 0 or a positive errno (ENOENT, ENOTDIR for a symlink too, EACCES, EOVERFLOW) */
    bool watched; /* false without a guest, and past the sandbox's limit of watches */
    bool unchanged; /* its digest is the one that was given, so `children` is left out */
    /* Of all names and stamps in it, in any order, and the same in every run. 0 where unknown. */
    uint64_t digest;
    struct file_entry self; /* FILE_ABSENT where unknown */
    const struct files_child *children;
    size_t count;
};
