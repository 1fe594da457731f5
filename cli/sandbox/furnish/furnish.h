/* What `easel new` puts into a sandbox: files or a repository, dotfiles, git's identity, set-up. */
#pragma once

#include "cli/invocation.h"
#include "client/sandbox/sandbox.h"

struct furnishing;

/* Checks the options. A failure is wrong usage. */
int furnish_check(const struct invocation *call, struct error *error);
/* Does all that needs no sandbox yet, such as cloning. Free `*furnishing` whatever the result. */
int furnish_prepare(struct task *task, const struct invocation *call,
                    const struct provider_settings *provider, struct furnishing **furnishing,
                    struct error *error);
int furnish_apply(struct task *task, const struct furnishing *furnishing, struct sandbox *sandbox,
                  struct error *error);
/* The least of that: the user's name and address for git. A failure is only a notice. */
void furnish_identity(struct task *task, struct sandbox *sandbox);
/* Whether it brings a git repository. */
bool furnish_has_repository(const struct furnishing *furnishing);
/* NULL is allowed. */
void furnish_free(struct furnishing *furnishing);
