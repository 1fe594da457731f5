/* The settings of a provider of type e2b, and its API key. */
#pragma once

#include "client/sandbox/provider.h"
#include "client/settings/keys.h"

struct e2b_settings {
    char *api_key_command;
    char *sandbox_endpoint; /* NULL: it follows from the sandbox's domain */
};

extern const struct key e2b_keys[];

int e2b_finish_settings(struct provider_settings *settings, struct error *error);
/* E2B_DOMAIN, or the hosted service's. */
NEVER_NULL const char *e2b_domain(void);
/* Valid until the next wait. `refused`, if not NULL, is one that the service has turned down. */
int e2b_key(struct task *task, struct provider *provider, const char *refused, const char **key,
            struct error *error);
/* Where the key comes from, in words. */
NEVER_NULL const char *e2b_key_source(const struct provider *provider);
/* Whether a header can carry it. */
bool e2b_is_token(const char *text);
