/* For a provider that is one sandbox, named as its section is. */
#pragma once

#include "client/providers/kind.h"

/* A provider_kind's `list` and `look`, from its `is_up`. They contact nothing. */
int single_list(struct task *task, struct provider *provider, struct reports *reports,
                struct error *error);
int single_look(struct task *task, struct sandbox *sandbox, struct report *report,
                struct error *error);
