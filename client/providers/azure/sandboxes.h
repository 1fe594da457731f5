/* The Azure Sandboxes API's calls about whole sandboxes, in both dialects. easel-local serves it.
 */
#pragma once

#include "client/providers/kind.h"

extern const struct provider_kind sandboxes_kind;

/* Whether `api_version` selects the dialect that creates and writes with PUT. */
bool sandboxes_is_old_dialect(const struct provider *provider);
/* Sent once. `secrets` are kept out of any error. */
int sandboxes_create(struct task *task, struct provider *provider, const cJSON *body,
                     const struct strings *secrets, struct report *report, struct error *error);
/*
 * Each is sent once, and the caller then looks at the state. EALREADY: the service found the
 * sandbox in the wrong state for it.
 */
int sandboxes_resume(struct task *task, struct sandbox *sandbox, struct error *error);
int sandboxes_stop(struct task *task, struct sandbox *sandbox, struct error *error);
/* Replaces the whole lifecycle policy. */
int sandboxes_set_lifecycle(struct task *task, struct sandbox *sandbox, const cJSON *policy,
                            struct error *error);
