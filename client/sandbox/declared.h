/* A sandbox's declared egress: the one given to `new`, else its provider's. */
#pragma once

#include "client/egress/egress.h"
#include "client/sandbox/sandbox.h"

/* As the record has it. */
struct declaration {
    char *hosts; /* NULL: the provider's `egress` applies */
    struct strings injections;
    char *wider; /* the hosts that a change under way leads to, when either policy holds; or NULL */
};

/* Free it whatever the result. */
int declared_load(const struct sandbox *sandbox, struct declaration *declaration,
                  struct error *error);
int declared_store(struct task *task, const struct sandbox *sandbox,
                   const struct declaration *declaration, struct error *error);
void declared_free(struct declaration *declaration);
/* With `hosts`, or else the provider's, in place of its own. Free `egress` whatever the result. */
int declared_parse(const struct sandbox *sandbox, const struct declaration *declaration,
                   const char *hosts, struct egress *egress, struct error *error);

/* Whether there is a declaration to check. */
bool declared_exists(const struct sandbox *sandbox);
/* Whether it shuts out any host. */
bool declared_restricts(const struct sandbox *sandbox);
bool declared_allows(const struct sandbox *sandbox, const char *host);
bool declared_injects(const struct sandbox *sandbox, const char *secret);
/*
 * Judges the policy last reported; SANDBOX_BAD_EGRESS on a mismatch. A sandbox that is not running
 * may leave its policy out, and then passes for now.
 */
int declared_check(const struct sandbox *sandbox, struct error *error);
