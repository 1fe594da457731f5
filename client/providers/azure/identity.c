#include "client/providers/azure/identity.h"

#include "client/providers/azure/sandboxes.h"
#include "client/providers/azure/settings.h"

#define FIELD "identitySettings"
#define SYSTEM_ASSIGNED "system"

static void withhold(cJSON *body, const char *identity)
{
    cJSON *setting = json_append_object(body, FIELD);
    cJSON_AddStringToObject(setting, "identity", identity);
    cJSON_AddStringToObject(setting, "lifecycle", "None");
}

static int create(struct task *task, struct provider *provider, const struct order *order,
                  cJSON *body, bool names_system, struct report *report, struct error *error)
{
    const struct strings *named = &azure_settings(provider)->identities;
    json_set(body, FIELD, NULL);
    for (size_t i = 0; i < named->count && !order->plan->keeps_identity; i++)
        withhold(body, named->items[i]);
    if (names_system)
        withhold(body, SYSTEM_ASSIGNED);
    struct call call = {.json = body, .optional = (const char *[]){"identity", NULL}};
    return sandboxes_create(task, provider, order, &call, report, error);
}

/*
 * A group without a system-assigned identity may refuse to have one withheld. A create from a
 * snapshot takes few fields, and may refuse this one without naming it.
 */
int identity_create(struct task *task, struct provider *provider, const struct order *order,
                    cJSON *body, struct report *report, struct error *error)
{
    const bool withholds = !order->plan->keeps_identity;
    struct error cause = {0};
    int result = create(task, provider, order, body, withholds, report, &cause);
    if (result == -EINVAL && withholds && (cause.kind == ERROR_UNKNOWN_PART || order->snapshot)) {
        result = create(task, provider, order, body, false, report, &cause);
        if (result == 0)
            client_notice(provider_client(provider),
                          "the service would not withhold a system-assigned identity from %s: if "
                          "the group has one, its programs can use it",
                          order->plan->name);
    }
    return result < 0 ? error_from(error, &cause) : 0;
}

char *identity_advice(const struct provider *provider)
{
    size_t exposed = 0;
    const struct sandbox *sandbox = NULL;
    for (size_t i = 0; (sandbox = provider_sandbox(provider, i)); i++)
        exposed += !json_mentions(json_get(sandbox_report(sandbox)->own, FIELD), "\"None\"");
    return mem_format(
        "code in a sandbox can get tokens for the group's managed identity, even with "
        "egress denied. 'easel new' withholds the system-assigned one and those in "
        "the setting 'identities'; %zu listed sandbox%s not say that any is withheld",
        exposed, exposed == 1 ? " does" : "es do");
}
