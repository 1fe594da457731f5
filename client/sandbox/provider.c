#include "client/sandbox/provider.h"

#include "client/sandbox/internal.h"
#include "client/sandbox/registry.h"

#include <inttypes.h>
#include <string.h>
#include <xxhash.h>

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

const char *provider_address(const struct provider *provider)
{
    return provider->address;
}

const char *provider_place(const struct provider *provider)
{
    return provider->place;
}

const struct provider_kind *provider_kind(const struct provider *provider)
{
    return CONTAINER_OF(provider->settings->type, struct provider_kind, type);
}

void provider_open(struct provider *provider, struct client *client,
                   const struct provider_settings *settings)
{
    provider->client = client;
    provider->settings = settings;
    char *where = provider_kind(provider)->address(settings);
    provider->address = mem_format("%s:%s", settings->type->name, where);
    const XXH128_hash_t hash = XXH3_128bits(provider->address, strlen(provider->address));
    provider->place = mem_format("%016" PRIx64 "%016" PRIx64, hash.high64, hash.low64);
    free(where);
    registry_load(provider);
}

void provider_close(struct provider *provider)
{
    registry_free(provider);
    for (size_t i = 0; i < provider->part_count; i++) {
        if (provider->parts[i].kind->release)
            provider->parts[i].kind->release(provider->parts[i].value);
        free(provider->parts[i].value);
    }
    free(provider->parts);
    free(provider->place);
    free(provider->address);
}

void *provider_part(struct provider *provider, const struct provider_part *kind)
{
    for (size_t i = 0; i < provider->part_count; i++) {
        if (provider->parts[i].kind == kind)
            return provider->parts[i].value;
    }
    void *value = mem_alloc(1, kind->size);
    provider->parts =
        mem_resize(provider->parts, provider->part_count + 1, sizeof(struct held_part));
    provider->parts[provider->part_count++] = (struct held_part){kind, value};
    return value;
}

bool provider_can(const struct provider *provider, enum provider_ability ability)
{
    const struct provider_kind *kind = provider_kind(provider);
    const bool can[] = {
        [PROVIDER_ENDPOINTS] = kind->endpoints,
        [PROVIDER_CREATE] = kind->making,
        [PROVIDER_DELETE] = kind->remove,
        [PROVIDER_SUSPEND] = kind->sleeping,
        [PROVIDER_SECRETS] = kind->secrets,
        [PROVIDER_FORK] = kind->forking,
        [PROVIDER_EGRESS] = kind->policy,
        [PROVIDER_DECISIONS] = kind->policy && kind->policy->decisions,
        [PROVIDER_IMAGES] = kind->images,
    };
    return can[ability];
}

bool provider_has(const struct provider *provider, enum provider_trait trait)
{
    return provider_kind(provider)->traits & 1U << trait;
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
            "cannot keep or inject secrets: use a provider of type local, azure-sandboxes or e2b",
        [PROVIDER_FORK] = "cannot fork a sandbox: copy its files with 'easel cp'",
        [PROVIDER_EGRESS] = "has no egress policy",
        [PROVIDER_DECISIONS] = "keeps no record of what it allowed and refused",
        [PROVIDER_IMAGES] = "keeps no images on this machine",
    };
    if (provider_can(provider, ability))
        return 0;
    return error_set(error, ENOTSUP, "provider %s (type %s) %s", provider_name(provider),
                     provider->settings->type->name, lacks[ability]);
}

const char *provider_caution(const struct provider *provider)
{
    return provider_kind(provider)->caution;
}

int provider_check_login(struct task *task, struct provider *provider, char **finding,
                         struct error *error)
{
    const struct provider_kind *kind = provider_kind(provider);
    *finding = NULL;
    return kind->check_login ? kind->check_login(task, provider, finding, error) : 0;
}

char *provider_advice(const struct provider *provider)
{
    const struct provider_kind *kind = provider_kind(provider);
    return kind->advice ? kind->advice(provider) : NULL;
}

/* Scripts that name no provider count on their secrets going to the service, if there is one. */
static bool gives_way(const struct client *client, const struct provider *provider,
                      enum provider_ability ability)
{
    if (ability != PROVIDER_SECRETS || !provider_has(provider, PROVIDER_IS_HERE))
        return false;
    const struct provider *other = NULL;
    for (size_t i = 0; (other = client_provider(client, i)); i++)
        if (provider_can(other, ability) && !provider_has(other, PROVIDER_IS_HERE))
            return true;
    return false;
}

int client_provider_for(const struct client *client, const char *typed,
                        enum provider_ability ability, struct provider **provider, char **name,
                        struct error *error)
{
    const char *at = strrchr(typed, '@');
    int result = at ? client_provider_named(client, at + 1, provider, error) : 0;
    for (size_t i = 0; !at && (*provider = client_provider(client, i)); i++) {
        if (provider_can(*provider, ability) && !gives_way(client, *provider, ability))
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
