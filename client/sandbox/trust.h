/* Whether the user has lifted the mount's guards for a sandbox. */
#pragma once

#include "client/sandbox/sandbox.h"

/* Read afresh from disk: the user's last word on this sandbox, else the provider's `trust`. */
bool trust_holds(const struct sandbox *sandbox);
int trust_set(struct task *task, struct sandbox *sandbox, bool trusted, struct error *error);
