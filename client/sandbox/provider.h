/* One section of the settings: a source of sandboxes. */
#pragma once

#include "client/client.h"
#include "client/settings/settings.h"

enum { PROVIDER_SANDBOX_LIMIT = 10000 };

enum provider_ability {
    PROVIDER_ENDPOINTS, /* client/sandbox/endpoints.h and client/sandbox/exec_stream.h; else only
                           the link */
    PROVIDER_CREATE,
    PROVIDER_DELETE,
    PROVIDER_SUSPEND,
    PROVIDER_SECRETS,
};

const char *provider_name(const struct provider *provider);
const struct provider_settings *provider_settings(const struct provider *provider);
struct client *provider_client(const struct provider *provider);
bool provider_can(const struct provider *provider, enum provider_ability ability);
/* Fails with ENOTSUP, naming the provider and what it lacks. */
int provider_require(const struct provider *provider, enum provider_ability ability,
                     struct error *error);

/* Splits NAME[@PROVIDER] and picks the provider: the one named, else the first with `ability`. */
int client_provider_for(const struct client *client, const char *typed,
                        enum provider_ability ability, struct provider **provider, char **name,
                        struct error *error);

/* Lists its sandboxes afresh, which wakes none and counts as no activity. Callers share a listing.
 */
int provider_refresh(struct task *task, struct provider *provider, struct error *error);
/* The same without waiting. */
void provider_start_refresh(struct provider *provider);
bool provider_is_refreshing(const struct provider *provider);
/* Why the last listing failed; NULL if it did not. */
const struct error *provider_problem(const struct provider *provider);
/* The sandboxes last listed, by name; NULL past the last. The order holds until the next wait. */
struct sandbox *provider_sandbox(const struct provider *provider, size_t index);
/* The one with this id, also if it is gone by now; NULL if this process has not heard of it. */
struct sandbox *provider_sandbox_by_id(const struct provider *provider, const char *id);

/* How much of the request budget is left for prefetching, from 0 (none) to 100. */
uint32_t provider_spare_percent(struct provider *provider);
