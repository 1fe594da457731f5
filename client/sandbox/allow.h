/* Changing the egress policy of a sandbox that exists. It is woken only if its provider insists. */
#pragma once

#include "client/sandbox/sandbox.h"

/* `host` is one name, or a pattern such as *.example.com. */
int allow_check_host(const char *host, struct error *error);
/* Adds it to the declaration and the policy. `*was_open`: all hosts were allowed already. */
int allow_host(struct task *task, struct sandbox *sandbox, const char *host, bool *was_open,
               struct error *error);
/* Makes the policy the declared one again. */
int allow_reset(struct task *task, struct sandbox *sandbox, struct error *error);
