/* Keeping a group's managed identity from its sandboxes, which can otherwise get tokens for it. */
#pragma once

#include "client/sandbox/kind.h"

/* sandboxes_create, withholding what identities it can. It adds them to `body`. */
int identity_create(struct task *task, struct provider *provider, const struct order *order,
                    cJSON *body, struct report *report, struct error *error);
/* A kind's `advice`. */
NEVER_NULL char *identity_advice(const struct provider *provider);
