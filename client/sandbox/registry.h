/* Keeping what is known of sandboxes, and their names, up to date as reports arrive. */
#pragma once

#include "client/sandbox/report.h"

/* Take this before a question is sent, so that a slow answer cannot undo a newer one. */
uint64_t registry_now(void);
/* Takes over `report`. NULL if the provider has brought up more sandboxes than are kept. */
struct sandbox *registry_observe(struct provider *provider, struct report *report,
                                 uint64_t asked_at);
/* The same for a whole listing. Those in use that it lacks are only put in doubt. */
int registry_observe_all(struct provider *provider, struct reports *reports, uint64_t asked_at,
                         struct error *error);
/* What was last heard of its state no longer counts. */
void registry_doubt(struct sandbox *sandbox);
/* Notes that it is gone, and fails with SANDBOX_IS_GONE. */
int registry_bury(struct sandbox *sandbox, struct error *error);

/* The last listing is kept on disk, so that a mount shows its sandboxes while offline. */
void registry_load(struct provider *provider);
void registry_free(struct provider *provider);
