#include "client/sandbox/provider.h"

#include "client/sandbox/gate.h"
#include "client/sandbox/hold.h"
#include "client/sandbox/registry.h"
#include "client/sandbox/state.h"

#include <string.h>

const char *provider_name(const struct provider *provider)
{
    return provider->settings->name;
}

const struct provider_settings *provider_settings(const struct provider *provider)
{
    return provider->settings;
}

struct client *provider_client(const struct provider *provider)
{
    return provider->client;
}

bool provider_can(const struct provider *provider, enum provider_ability ability)
{
    if (ability == PROVIDER_SECRETS && provider->settings->type == PROVIDER_LOCAL)
        return false;
    return provider->kind->abilities & 1U << ability;
}

int provider_require(const struct provider *provider, enum provider_ability ability,
                     struct error *error)
{
    static const char *const lacks[] = {
        [PROVIDER_ENDPOINTS] = "works only through the guest",
        [PROVIDER_CREATE] = "cannot make a new sandbox: its sandboxes are named in the settings",
        [PROVIDER_DELETE] = "cannot delete its sandbox: remove its section from the settings",
        [PROVIDER_SUSPEND] = "cannot suspend a sandbox",
        [PROVIDER_SECRETS] =
            "cannot keep or inject secrets: use a provider of type azure-sandboxes",
    };
    if (provider_can(provider, ability))
        return 0;
    return error_set(error, ENOTSUP, "provider %s (type %s) %s", provider_name(provider),
                     settings_type_name(provider->settings->type), lacks[ability]);
}

int client_provider_for(const struct client *client, const char *typed,
                        enum provider_ability ability, struct provider **provider, char **name,
                        struct error *error)
{
    const char *at = strrchr(typed, '@');
    int result = at ? client_provider_named(client, at + 1, provider, error) : 0;
    for (size_t i = 0; !at && (*provider = client_provider(client, i)); i++) {
        if (provider_can(*provider, ability))
            break;
    }
    if (result == 0 && !*provider)
        *provider = &client->providers[0];
    if (result == 0)
        result = provider_require(*provider, ability, error);
    if (result == 0)
        *name = mem_copy(typed, at ? (size_t)(at - typed) : strlen(typed));
    return result;
}

static char *name_in_place(const struct provider *provider, const char *name)
{
    return mem_format("providers/%s%s%s", provider_name(provider), *name ? "/" : "", name);
}

char *provider_path(const struct provider *provider, enum place place, const char *name)
{
    char *inside = name_in_place(provider, name);
    char *path = places_path(place, inside);
    free(inside);
    return path;
}

int provider_make_directory(const struct provider *provider, enum place place, struct error *error)
{
    char *inside = name_in_place(provider, "");
    char *path = NULL;
    const int result = places_directory(place, inside, &path, error);
    free(path);
    free(inside);
    return result;
}

/* A listing can miss a sandbox as pages shift. Taking it for gone would park its unsent writes. */
static void follow_up(struct task *task, struct provider *provider)
{
    const size_t count = provider->listed_count;
    struct sandbox **listed = mem_copy(provider->listed, count * sizeof(struct sandbox *));
    for (size_t i = 0; i < count; i++) {
        if (listed[i]->heard_at == 0)
            gate_look(task, listed[i], NULL);
        hold_expire(task, listed[i]);
    }
    free(listed);
}

static void list_sandboxes(struct task *task, void *argument)
{
    struct provider *provider = argument;
    struct reports reports = {0};
    struct error error = {0};
    const uint64_t asked_at = registry_now();
    int result = provider->kind->list(task, provider, &reports, &error);
    if (result == 0)
        result = registry_observe_all(provider, &reports, asked_at, &error);
    if (result == 0)
        follow_up(task, provider);
    else
        error_format_prefix(&error, result, "provider %s", provider_name(provider));
    reports_free(&reports);
    shared_job_end(&provider->listing, result, &error);
    condition_signal(&provider->client->changed);
}

void provider_start_refresh(struct provider *provider)
{
    shared_job_start(provider->client, &provider->listing, list_sandboxes, provider);
}

int provider_refresh(struct task *task, struct provider *provider, struct error *error)
{
    provider_start_refresh(provider);
    return shared_job_await(task, &provider->listing, error);
}

bool provider_is_refreshing(const struct provider *provider)
{
    return provider->listing.running;
}

const struct error *provider_problem(const struct provider *provider)
{
    return provider->listing.failure.code < 0 ? &provider->listing.failure : NULL;
}

struct sandbox *provider_sandbox(const struct provider *provider, size_t index)
{
    return index < provider->listed_count ? provider->listed[index] : NULL;
}

struct sandbox *provider_sandbox_by_id(const struct provider *provider, const char *id)
{
    return map_get_text(provider->sandboxes, id);
}
