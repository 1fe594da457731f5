/* What both directions of a copy share. Not for use outside this folder. */
#pragma once

#include "client/copy/copy.h"
#include "client/files/files.h"

/* Only the mount shows a link and then refuses to read it. */
enum { TRANSFER_GUARDED_LINK = EKEYREJECTED };

struct transfer {
    struct sandbox *sandbox;
    const struct copy_request *request;
    struct access access;
    struct files *files;
    struct files_traits traits;
    uint64_t done;
    uint64_t total;
    size_t failures;
    struct error first_failure;
};

/* Call transfer_end whatever the result. */
int transfer_begin(struct task *task, struct transfer *transfer, struct sandbox *sandbox,
                   const struct copy_request *request, struct error *error);
/* Passes `result` on, or fails if anything was left out. */
int transfer_end(struct task *task, struct transfer *transfer, int result, struct error *error);

/* Notes that one entry is left out, and why. `code` is an errno of either sign. */
void transfer_skip(struct transfer *transfer, const char *path, int code);
/* For calls that report `bytes_so_far` on top of `done`. */
struct body_progress transfer_progress(struct transfer *transfer);
void transfer_advance(struct transfer *transfer, uint64_t bytes);

/*
 * Follows the symlinks in a remote path that the user typed, as far as they stay under the root.
 * `*entry` may be FILE_ABSENT and has no target.
 */
int transfer_resolve(struct task *task, struct transfer *transfer, const char *path,
                     char **resolved, struct file_entry *entry, struct error *error);
