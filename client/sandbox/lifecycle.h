/* Making and deleting sandboxes. */
#pragma once

#include "client/sandbox/sandbox.h"

enum { LIFECYCLE_IDLE_SECONDS = 300 }; /* where a plan sets none */

/* All but `name` may be left zeroed. */
struct sandbox_plan {
    const char *name;
    const char *image;
    int64_t cpu_thousandths;
    int64_t memory_bytes;
    bool sets_idle;
    int64_t idle_seconds;       /* 0: never suspend */
    struct strings environment; /* K=V */
    const char *egress;         /* NULL: the provider's */
    struct strings injections;
    bool trusted;
    client_speaker *progressed; /* told of each stage of long work; may be NULL */
    void *context;
    bool keeps_identity; /* its programs may act as the provider's own identity */
};

/* Finds what is wrong with a plan without any request. lifecycle_create does this too. */
int lifecycle_check(const struct provider *provider, const struct sandbox_plan *plan,
                    struct error *error);
/* Returns once the sandbox takes a command. On failure it deletes what it made. */
int lifecycle_create(struct task *task, struct provider *provider, const struct sandbox_plan *plan,
                     struct sandbox **sandbox, struct error *error);
/* Whether a sandbox can be given this name. */
int lifecycle_check_name(const char *name, struct error *error);
/*
 * The same for a copy of `parent`, which is woken. The copy has its declared egress, and neither
 * its programs nor its guest's identity.
 */
int lifecycle_fork(struct task *task, struct sandbox *parent, const char *name,
                   struct sandbox **sandbox, struct error *error);
/* Deletes a new sandbox whose set-up failed with `code`, says so in that error, and passes it on.
 */
int lifecycle_undo(struct task *task, struct sandbox *sandbox, int code, struct error *error);
/* Returns once it is gone. */
int lifecycle_delete(struct task *task, struct sandbox *sandbox, struct error *error);
