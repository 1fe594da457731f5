#include "client/providers/azure/settings.h"

#include "client/providers/azure/aca.h"

#include <string.h>

const struct key azure_keys[] = {
    AZURE_KEY(subscription, form_resource),
    AZURE_KEY(resource_group, form_resource),
    AZURE_KEY(group, form_resource),
    AZURE_KEY(region, form_word),
    AZURE_KEY(identities, form_list),
    AZURE_KEYS_OF_ACCESS,
    KEYS_OF_SANDBOXES,
    {0},
};

const struct azure_settings *azure_settings(const struct provider *provider)
{
    return provider_settings(provider)->own;
}

bool azure_is_old_dialect(const struct provider *provider)
{
    const char *version = azure_settings(provider)->api_version;
    return !version || strcmp(version, "2026-09") < 0;
}

void azure_start_access(struct provider_settings *provider, const char *api_version,
                        const char *role)
{
    struct azure_settings *own = provider->own;
    provider->requests_per_minute = 600;
    own->api_version = mem_string(api_version);
    own->audience = mem_string(AZURE_AUDIENCE);
    own->role = role;
}

void azure_start(struct provider_settings *provider)
{
    azure_start_access(provider, AZURE_OLD_VERSION, "Container Apps SandboxGroup Data Owner");
}

static int default_from_aca(struct provider_settings *provider, const char *key, char **field,
                            struct error *error)
{
    char *value = NULL;
    int result = *field ? 0 : aca_value(key, &value, error);
    if (value && (result = keys_set(provider, key, value, error)) < 0)
        result = error_prefix(error, result, "from the aca CLI's variables or file");
    free(value);
    if (result == 0 && !*field)
        return error_set(error, EINVAL,
                         "'%s' is set neither for this provider nor for the aca CLI: add it to one",
                         key);
    return result;
}

int azure_finish(struct provider_settings *provider, struct error *error)
{
    struct azure_settings *own = provider->own;
    int result = default_from_aca(provider, "subscription", &own->subscription, error);
    if (result == 0)
        result = default_from_aca(provider, "resource_group", &own->resource_group, error);
    if (result == 0)
        result = default_from_aca(provider, "group", &own->group, error);
    if (result < 0 || provider->endpoint)
        return result;
    result = default_from_aca(provider, "region", &own->region, error);
    if (result == 0)
        provider->endpoint = mem_format("https://management.%s.azuredevcompute.io", own->region);
    return result;
}

int azure_is_set_up(bool *is_set_up, struct error *error)
{
    char *group = NULL;
    const int result = aca_value("group", &group, error);
    *is_set_up = group != NULL;
    free(group);
    return result;
}
