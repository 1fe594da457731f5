/* What the user has decided about a sandbox, kept on disk by address and id. */
#pragma once

#include "client/base/json.h"
#include "client/sandbox/sandbox.h"

/* An empty object where there is none yet. */
int record_load(const struct sandbox *sandbox, cJSON **record, struct error *error);
/* Replaces one member, taking over `value`; NULL removes it. */
int record_set(struct task *task, const struct sandbox *sandbox, const char *key, cJSON *value,
               struct error *error);
/* Keeps other processes from a change that takes several steps. Closing `*fd` ends that. */
int record_reserve(struct task *task, const struct sandbox *sandbox, int64_t deadline, int *fd,
                   struct error *error);
/* For a sandbox that is gone. */
void record_forget(const struct sandbox *sandbox);
