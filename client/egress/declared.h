/* A sandbox's declared egress: the one given to `new`, else its provider's. */
#pragma once

#include "client/sandbox/sandbox.h"

/* `text` is NULL where the provider's applies. */
int declared_store(struct task *task, const struct sandbox *sandbox, const char *text,
                   const struct strings *injections, struct error *error);
/* Whether there is a declaration to check. */
bool declared_exists(const struct sandbox *sandbox);
bool declared_injects(const struct sandbox *sandbox, const char *secret);
/*
 * Judges the policy last reported; SANDBOX_BAD_EGRESS on a mismatch. A sandbox that is not running
 * may leave its policy out, and then passes for now.
 */
int declared_check(const struct sandbox *sandbox, struct error *error);
