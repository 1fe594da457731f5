/* The folders in which each sandbox's journals lie. They outlive the sandbox until they are empty.
 */
#pragma once

#include "client/sandbox/sandbox.h"

int shelf_make(const struct sandbox *sandbox, char **folder, struct error *error);
/* Whether its files have ever been used through a mount. */
bool shelf_exists(const struct sandbox *sandbox);
/* Whether a mount that has ended left something there for this sandbox. */
bool shelf_has_abandoned(const struct sandbox *sandbox);

/*
 * Looks through the provider's journals that no mount has. Their revisions become conflicts. If its
 * sandboxes have just been `listed`, so do the saves for those that are gone. `*waiting` is then
 * whether any journal is left with changes.
 */
int shelf_sweep(const struct provider *provider, bool listed, bool *waiting, struct error *error);
