/* The settings of a provider that speaks one of Azure's APIs. */
#pragma once

#include "client/sandbox/provider.h"
#include "client/settings/keys.h"

#define AZURE_AUDIENCE "https://dynamicsessions.io"
#define AZURE_OLD_VERSION "2026-02-01-preview"

/* A kind's `own` settings start with this. A text that is not set is NULL. */
struct azure_settings {
    char *api_version;
    char *audience;
    char *token_command;
    const char *role; /* that a caller needs */
    char *subscription;
    char *resource_group;
    char *group;
    char *region;
    struct strings identities; /* the group's user-assigned ones */
};

#define AZURE_KEY(name, form) OWN_KEY(#name, form, struct azure_settings, name)
/* The keys of a service that takes Entra's tokens. */
#define AZURE_KEYS_OF_ACCESS                                                                       \
    KEY("endpoint", form_endpoint, endpoint), KEY("ca_file", form_file, ca_file),                  \
        AZURE_KEY(api_version, form_word), AZURE_KEY(audience, form_text),                         \
        AZURE_KEY(token_command, form_text)

extern const struct key azure_keys[];

NEVER_NULL const struct azure_settings *azure_settings(const struct provider *provider);
/* Whether `api_version` selects the dialect that creates and writes with PUT. */
bool azure_is_old_dialect(const struct provider *provider);
/* The defaults of AZURE_KEYS_OF_ACCESS. */
void azure_start_access(struct provider_settings *provider, const char *api_version,
                        const char *role);

/* For the struct provider_type of a sandbox group. */
void azure_start(struct provider_settings *provider);
int azure_finish(struct provider_settings *provider, struct error *error);
int azure_is_set_up(bool *is_set_up, struct error *error);
