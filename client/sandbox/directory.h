/* Finding sandboxes across providers. Nothing here wakes one. */
#pragma once

#include "client/sandbox/sandbox.h"

/* Starts provider_refresh, in the background, for each provider last listed over `age_ms` ago. */
void directory_refresh(struct client *client, int64_t age_ms);
bool directory_is_refreshing(const struct client *client);
/* Waits until no listing is under way. provider_problem then tells which failed. */
int directory_await(struct task *task, struct client *client, int64_t deadline);

/*
 * Looks up NAME, ID or either with @PROVIDER afresh. ENOENT if there is none; ENOTUNIQ for a clash.
 * Once one provider has it, a slow one is waited for only briefly.
 */
int directory_find(struct task *task, struct client *client, const char *name,
                   struct sandbox **sandbox, struct error *error);
/* The same among the sandboxes last listed, without any request. */
int directory_recall(struct client *client, const char *name, struct sandbox **sandbox,
                     struct error *error);

/* The sandboxes last listed, by provider and then by name. The array, to free, ends with NULL. */
NEVER_NULL struct sandbox **directory_all(const struct client *client);
