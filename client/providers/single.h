/* For a provider that is one sandbox, named as its section is. */
#pragma once

#include "client/sandbox/kind.h"

enum { SINGLE_TRAITS = 1U << PROVIDER_IS_SINGLE | 1U << PROVIDER_IS_FORGETFUL };

void single_describe(const struct provider *provider, bool is_up, struct report *report);
/* A kind's `look`, from its `list`. */
int single_look(struct task *task, struct sandbox *sandbox, struct report *report,
                struct error *error);
