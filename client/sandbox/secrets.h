/* A group's secrets, which the service's egress proxy adds to requests. Values are never read back.
 */
#pragma once

#include "client/egress/egress.h"
#include "client/sandbox/provider.h"

enum { SECRETS_VALUE_LIMIT = 64 * 1024, SECRETS_COUNT_LIMIT = 10000 };

/* Adds their names, sorted. */
int secrets_list(struct task *task, struct provider *provider, struct strings *names,
                 struct error *error);
int secrets_set(struct task *task, struct provider *provider, const char *name, const char *value,
                struct error *error);
/* EBUSY while a sandbox's rule uses it: that sandbox could not resume without it. */
int secrets_remove(struct task *task, struct provider *provider, const char *name,
                   struct error *error);
/* Fails if the provider lists secrets, and one that is to be injected is not among them. */
int secrets_require(struct task *task, struct provider *provider, const struct egress *egress,
                    struct error *error);
/* For a kind's listing. A name that is NULL or unusable is left out. */
int secrets_add_name(struct strings *names, const char *name, struct error *error);
