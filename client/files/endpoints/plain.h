/* The backend that needs no guest: the service's whole-file calls, and POSIX sh for the rest. */
#pragma once

#include "client/files/backend.h"
#include "client/sandbox/shell.h"
#include "core/base/strings.h"

struct plain {
    struct sandbox *sandbox;
    const struct files_observer *observer;
    const struct facts *facts; /* NULL before the first contact */
    char *store;               /* NULL until it is needed */
    bool pruned;               /* old kept versions have been looked for */
    struct strings fragments;  /* what uploads that were cut off may have left */
};

/* Finds `store`, and begins a script with $root and $store set. */
int plain_begin_script(struct task *task, struct plain *plain, const struct access *access,
                       struct buf *script, struct error *error);
/* Runs a script that is safe to repeat. A status other than 0 is a failure. Free `result`. */
int plain_run_script(struct task *task, struct plain *plain, const struct access *access,
                     struct buf *script, struct shell_result *result, struct error *error);
/* A fresh absolute path in the store, for a file on its way in or out. */
NEVER_NULL char *plain_transit_path(const struct plain *plain);
/* Runs a script that fills the file $out, and fetches that file. */
int plain_collect(struct task *task, struct plain *plain, const struct access *access,
                  const char *lines, struct buf *out, struct error *error);
/* Appends `name='value'` and a newline. */
void plain_assign(struct buf *script, const char *name, const char *value);

/* The members of files_endpoints_backend. */
int plain_list(struct task *task, void *self, const struct access *access,
               const struct files_list_request *request, struct error *error);
int plain_fetch(struct task *task, void *self, const struct access *access,
                const char *const *paths, size_t count,
                void (*fetched)(void *context, const struct files_content *content), void *context,
                struct error *error);
int plain_read(struct task *task, void *self, const struct access *access,
               struct files_range *range, struct error *error);
int plain_apply(struct task *task, void *self, const struct access *access,
                struct files_batch *batch, struct error *error);
int plain_kept_list(struct task *task, void *self, const struct access *access,
                    void (*found)(void *context, const struct files_kept *kept), void *context,
                    struct error *error);
int plain_kept_read(struct task *task, void *self, const struct access *access,
                    struct files_kept_id id, int fd, struct error *error);
int plain_kept_drop(struct task *task, void *self, const struct access *access,
                    struct files_kept_id id, struct error *error);
