/*
 * Copying between this machine and a sandbox, with or without the guest. A file appears under its
 * name whole or not at all, with its mode and time. Symlinks inside a tree are copied as links and
 * never followed, so nothing is written outside the destination. What cannot be copied is reported
 * with client_notice, the rest goes on, and the call fails at the end.
 */
#pragma once

#include "client/sandbox/sandbox.h"
#include "core/base/strings.h"

enum {
    COPY_PENDING_MAX = 1000000
}; /* entries of a sandbox's tree that are listed and not copied */

struct copy_request {
    const char *local;
    const char *remote;               /* a checked path under the root */
    const struct strings *exclusions; /* for an upload: see exclusion.h; may be NULL */
    bool is_recursive;
    bool is_contents;    /* the source's entries go into the destination itself, as for "DIR/." */
    bool into_directory; /* the destination is a directory, and is made if missing */
    /* Called, if given, as bytes are copied. `total` is what is known so far. */
    void (*progressed)(void *context, uint64_t done, uint64_t total);
    void *context;
};

int copy_to_sandbox(struct task *task, struct sandbox *sandbox, const struct copy_request *request,
                    struct error *error);
int copy_from_sandbox(struct task *task, struct sandbox *sandbox,
                      const struct copy_request *request, struct error *error);
/* The same with `remote` under the sandbox's home. They need a shell there. */
int copy_to_home(struct task *task, struct sandbox *sandbox, const struct copy_request *request,
                 struct error *error);
int copy_from_home(struct task *task, struct sandbox *sandbox, const struct copy_request *request,
                   struct error *error);
