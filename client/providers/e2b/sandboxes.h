/* Listing, making, forking and deleting E2B's sandboxes. */
#pragma once

#include "client/sandbox/kind.h"

extern const struct kind_making e2b_making;
extern const struct kind_forking e2b_forking;

int e2b_list(struct task *task, struct provider *provider, struct reports *reports,
             struct error *error);
int e2b_look(struct task *task, struct sandbox *sandbox, struct report *report,
             struct error *error);
int e2b_remove(struct task *task, struct sandbox *sandbox, struct error *error);
