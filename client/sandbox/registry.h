/* Keeping what is known of sandboxes, and their names, up to date as reports arrive. */
#pragma once

#include "client/sandbox/report.h"

/* Take this before a question is sent, so that a slow answer cannot undo a newer one. */
uint64_t registry_now(void);
/* Takes over `report`. NULL if the provider has brought up more sandboxes than are kept. */
struct sandbox *registry_observe(struct provider *provider, struct report *report,
                                 uint64_t asked_at);
/* The same for a whole listing. Those that it lacks are put in doubt, and stay only if in use. */
int registry_observe_all(struct provider *provider, struct reports *reports, uint64_t asked_at,
                         struct error *error);
/*
 * For a listing that is all but sure to be complete, and has yet to ask for one more page. If it is
 * this process's first, and lacks none that is remembered, those who need no certainty can go on:
 * see provider_has_answered.
 */
void registry_foresee(struct provider *provider, const struct reports *reports, uint64_t asked_at);
/* What was last heard of its state no longer counts. */
void registry_doubt(struct sandbox *sandbox);
/* Where its reported state is a guess: a call has shown whether it runs. */
void registry_settle(struct sandbox *sandbox, bool runs);
/* The sandbox with this id, unlisted if it is new to this process. NULL for an unusable id. */
struct sandbox *registry_recall(struct provider *provider, const char *id);

/* The last listing is kept on disk, so that a mount shows its sandboxes while offline. */
void registry_load(struct provider *provider);
void registry_free(struct provider *provider);
