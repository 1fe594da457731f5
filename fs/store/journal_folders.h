/*
 * The folders in which each sandbox's journals lie, by its provider's address and its id. They
 * outlive the sandbox until they are empty.
 */
#pragma once

#include "client/sandbox/sandbox.h"

int journal_folders_make(const struct sandbox *sandbox, char **folder, struct error *error);
/* Whether its files have ever been used through a mount. */
bool journal_folders_exist(const struct sandbox *sandbox);
/* Whether a mount that has ended left something there for this sandbox. */
bool journal_folders_have_abandoned(const struct sandbox *sandbox);

/*
 * Looks through the provider's journals that no mount has, and moves their unfinished data to the
 * conflicts. If its sandboxes have just been `listed`, so go the saves for those that the service
 * says are gone. `*waiting` is then whether any journal is left with changes.
 */
int journal_folders_sweep(struct task *task, struct provider *provider, bool listed, bool *waiting,
                          struct error *error);
