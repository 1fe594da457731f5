/* What this machine's git does for a new sandbox. */
#pragma once

#include "core/base/error.h"
#include "core/base/strings.h"
#include "core/task/task.h"

struct clone_request {
    const char *source; /* a directory, or an address */
    const char *branch; /* may be NULL */
    const struct strings *exclusions;
    bool is_bare;         /* only .git is wanted */
    bool has_small_packs; /* each fits through the service's endpoints */
};

/* Makes `target`: history and checkout, without an ignored file, a hook or a credential. */
int repository_clone(struct task *task, const struct clone_request *request, const char *target,
                     struct error *error);
/* Whether the directory's .git is a file that points elsewhere, as in a worktree or submodule. */
bool repository_is_linked(const char *directory);
/* Tells the user what private things a plain copy of `directory` takes along. */
void repository_warn_of_copy(struct task *task, const char *directory,
                             const struct strings *exclusions);
/* The user's name and address as a section of git's settings, to free; NULL if there are none. */
char *repository_identity(struct task *task, const char *directory);
