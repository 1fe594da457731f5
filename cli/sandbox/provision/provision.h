/* What `easel new` puts into a sandbox: files or a repository, dotfiles, git's identity, set-up. */
#pragma once

#include "cli/invocation.h"
#include "client/sandbox/sandbox.h"

struct provisioning;

/* Checks the options. A failure is wrong usage. */
int provision_check(const struct invocation *call, struct error *error);
/* Does all that needs no sandbox yet, such as cloning. Free `*provisioning` whatever the result. */
int provision_prepare(struct task *task, const struct invocation *call,
                      const struct provider_settings *provider, struct provisioning **provisioning,
                      struct error *error);
int provision_apply(struct task *task, const struct provisioning *provisioning,
                    struct sandbox *sandbox, struct error *error);
/* The least of that: the user's name and address for git. A failure is only a notice. */
void provision_identity(struct task *task, struct sandbox *sandbox);
/* Whether it brings a git repository. */
bool provision_has_repository(const struct provisioning *provisioning);
/* NULL is allowed. */
void provision_free(struct provisioning *provisioning);
