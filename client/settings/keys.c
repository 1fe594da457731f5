#include "client/settings/keys.h"

#include "client/egress/egress.h"
#include "client/settings/aca.h"
#include "core/base/path.h"
#include "core/base/places.h"
#include "core/base/text.h"
#include "core/base/units.h"
#include "core/net/url.h"

#include <string.h>
#include <strings.h>

enum {
    LOCAL = 1 << PROVIDER_LOCAL,
    SANDBOXES = 1 << PROVIDER_AZURE_SANDBOXES,
    SESSIONS = 1 << PROVIDER_AZURE_SESSIONS,
    COMMAND = 1 << PROVIDER_COMMAND,
    LISTEN = 1 << PROVIDER_LISTEN,
    AZURE = SANDBOXES | SESSIONS,
    ANY = LOCAL | AZURE | COMMAND | LISTEN,
};

static const char *const type_names[] = {
    [PROVIDER_LOCAL] = "local",
    [PROVIDER_AZURE_SANDBOXES] = "azure-sandboxes",
    [PROVIDER_AZURE_SESSIONS] = "azure-sessions",
    [PROVIDER_COMMAND] = "command",
    [PROVIDER_LISTEN] = "listen",
};

const char *settings_type_name(enum provider_type type)
{
    return type_names[type];
}

int keys_parse_type(const char *value, enum provider_type *type, struct error *error)
{
    for (size_t i = 0; i < COUNT_OF(type_names); i++) {
        if (strcasecmp(value, type_names[i]) == 0) {
            *type = (enum provider_type)i;
            return 0;
        }
    }
    return error_set(error, EINVAL,
                     "type: '%s' is not local, azure-sandboxes, azure-sessions, command or listen",
                     value);
}

static int read_text(void *field, const char *value, struct error *error)
{
    (void)error;
    free(*(char **)field);
    *(char **)field = mem_string(value);
    return 0;
}

static int read_word(void *field, const char *value, struct error *error)
{
    if (!text_is_word(value, "-_.", SETTINGS_NAME_LIMIT))
        return error_set(error, EINVAL, "'%s' may have only letters, digits, '-', '_' and '.'",
                         value);
    return read_text(field, value, error);
}

/* Azure allows brackets and any letter in a resource group's name. */
static int read_resource(void *field, const char *value, struct error *error)
{
    if (strpbrk(value, "/ ") || value[strspn(value, ".")] == '\0' ||
        !text_is_printable(value, strlen(value)))
        return error_set(error, EINVAL, "'%s' is not a name or id: give it without its path",
                         value);
    return read_text(field, value, error);
}

static int read_file(void *field, const char *value, struct error *error)
{
    if (value[0] != '/' && !text_starts_with(value, "~/"))
        return error_set(error, EINVAL, "'%s' must start with / or ~/", value);
    *(char **)field = value[0] == '/' ? mem_string(value) : path_join(places_home(), value + 2);
    return 0;
}

static void drop_final_slashes(char *text)
{
    for (size_t length = strlen(text); length > 1 && text[length - 1] == '/'; length--)
        text[length - 1] = '\0';
}

static int read_root(void *field, const char *value, struct error *error)
{
    read_text(field, value, error);
    char *root = *(char **)field;
    drop_final_slashes(root);
    if (root[0] != '/' || !root[1] || path_check(root + 1, strlen(root + 1), NULL) < 0 ||
        !text_is_printable(root, strlen(root)))
        return error_set(error, EINVAL,
                         "'%s' must be a plain absolute path below /, such as /workspace", value);
    return 0;
}

static int read_endpoint(void *field, const char *value, struct error *error)
{
    read_text(field, value, error);
    drop_final_slashes(*(char **)field);
    return url_check_endpoint(value, error);
}

static int read_address(void *field, const char *value, struct error *error)
{
    struct url url;
    const int result = url_parse_address(value, &url, error);
    url_free(&url);
    return result < 0 ? result : read_text(field, value, error);
}

static int read_egress(void *field, const char *value, struct error *error)
{
    struct egress egress;
    const int result = egress_parse(value, NULL, &egress, error);
    egress_free(&egress);
    return result < 0 ? result : read_text(field, value, error);
}

static int read_switch(void *field, const char *value, struct error *error)
{
    return units_parse_switch(value, field, error);
}

static int read_choice(bool *first, const char *value, const char *one, const char *other,
                       struct error *error)
{
    *first = strcasecmp(value, one) == 0;
    if (!*first && strcasecmp(value, other) != 0)
        return error_set(error, EINVAL, "'%s' is neither %s nor %s", value, one, other);
    return 0;
}

static int read_guest(void *field, const char *value, struct error *error)
{
    return read_choice(field, value, "auto", "off", error);
}

static int read_wake(void *field, const char *value, struct error *error)
{
    return read_choice(field, value, "access", "miss", error);
}

static int read_rate(void *field, const char *value, struct error *error)
{
    return units_parse_count(value, 0, 100000000, field, error);
}

static int read_duration(void *field, const char *value, struct error *error)
{
    const int result = units_parse_duration(value, field, error);
    if (result == 0 && *(int64_t *)field == 0)
        return error_set(error, EINVAL, "it must be longer than 0");
    return result;
}

static int read_idle(void *field, const char *value, struct error *error)
{
    *(int64_t *)field = 0;
    return strcasecmp(value, "off") == 0 ? 0 : read_duration(field, value, error);
}

static int read_identifiers(void *field, const char *value, struct error *error)
{
    struct strings given = {0};
    strings_split(&given, value, ',');
    int result = 0;
    for (size_t i = 0; i < given.count && result == 0; i++) {
        const char *each = given.items[i];
        if (!text_is_word(each, "-_.", SETTINGS_NAME_LIMIT))
            result =
                error_set(error, EINVAL, "'%s' must be 1 to %d letters, digits, '-', '_' or '.'",
                          each, SETTINGS_NAME_LIMIT);
        else if (!strings_contain(field, each))
            strings_add(field, each);
    }
    strings_free(&given);
    return result;
}

/* clang-format off */
#define KEY(name, field, read, types) {name, offsetof(struct provider_settings, field), read, types}
/* clang-format on */

static const struct key {
    const char *name;
    size_t offset;
    int (*read)(void *field, const char *value, struct error *error);
    uint32_t types;
} keys[] = {
    KEY("subscription", subscription, read_resource, SANDBOXES),
    KEY("resource_group", resource_group, read_resource, SANDBOXES),
    KEY("group", group, read_resource, SANDBOXES),
    KEY("region", region, read_word, SANDBOXES),
    KEY("endpoint", endpoint, read_endpoint, AZURE),
    KEY("api_version", api_version, read_word, AZURE),
    KEY("audience", audience, read_text, AZURE),
    KEY("token_command", token_command, read_text, AZURE),
    KEY("ca_file", ca_file, read_file, AZURE),
    KEY("root", root, read_root, ANY),
    KEY("user", user, read_word, LOCAL | SANDBOXES),
    KEY("guest", guest, read_guest, ANY),
    KEY("egress", egress, read_egress, LOCAL | SANDBOXES),
    KEY("trust", trust, read_switch, ANY),
    KEY("wake", wake_on_access, read_wake, ANY),
    KEY("requests_per_minute", requests_per_minute, read_rate, ANY),
    KEY("timeout", timeout_ms, read_duration, ANY),
    KEY("identifiers", identifiers, read_identifiers, SESSIONS),
    KEY("idle", idle_ms, read_idle, SESSIONS),
    KEY("command", command, read_text, COMMAND),
    KEY("address", address, read_address, LISTEN),
    KEY("cert_file", cert_file, read_file, LISTEN),
    KEY("key_file", key_file, read_file, LISTEN),
};

static int refuse_key(const struct provider_settings *provider, const char *name,
                      struct error *error)
{
    struct buf known = {0};
    for (size_t i = 0; i < COUNT_OF(keys); i++) {
        if (keys[i].types & 1U << provider->type)
            buf_printf(&known, ", %s", keys[i].name);
    }
    const int result = error_set(error, EINVAL, "a provider of type %s has no key '%s': use type%s",
                                 type_names[provider->type], name, buf_text(&known));
    buf_free(&known);
    return result;
}

int keys_set(struct provider_settings *provider, const char *key, const char *value,
             struct error *error)
{
    for (size_t i = 0; i < COUNT_OF(keys); i++) {
        if (strcasecmp(key, keys[i].name) != 0 || !(keys[i].types & 1U << provider->type))
            continue;
        const int result = *value ? keys[i].read((char *)provider + keys[i].offset, value, error)
                                  : error_set(error, EINVAL, "give a value or remove the line");
        return result < 0 ? error_prefix(error, result, "%s", keys[i].name) : 0;
    }
    return refuse_key(provider, key, error);
}

void keys_start(struct provider_settings *provider)
{
    const bool is_azure = AZURE & 1U << provider->type;
    provider->root = mem_string("/workspace");
    provider->guest = true;
    provider->wake_on_access = true;
    provider->requests_per_minute = is_azure ? 600 : 0;
    provider->timeout_ms = INT64_C(30) * 1000;
    provider->idle_ms = provider->type == PROVIDER_AZURE_SESSIONS ? INT64_C(3600) * 1000 : 0;
    provider->audience = mem_string(SETTINGS_AUDIENCE);
    provider->api_version = mem_string(
        provider->type == PROVIDER_AZURE_SESSIONS ? "2025-02-02-preview" : "2026-02-01-preview");
}

static int require(bool is_set, const char *key, struct error *error)
{
    return is_set ? 0 : error_set(error, EINVAL, "this provider needs a line '%s = ...'", key);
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

static int finish_sandboxes(struct provider_settings *provider, struct error *error)
{
    int result = default_from_aca(provider, "subscription", &provider->subscription, error);
    if (result == 0)
        result = default_from_aca(provider, "resource_group", &provider->resource_group, error);
    if (result == 0)
        result = default_from_aca(provider, "group", &provider->group, error);
    if (result < 0 || provider->endpoint)
        return result;
    result = default_from_aca(provider, "region", &provider->region, error);
    if (result == 0)
        provider->endpoint =
            mem_format("https://management.%s.azuredevcompute.io", provider->region);
    return result;
}

static int finish_listen(const struct provider_settings *provider, struct error *error)
{
    if (!provider->address)
        return require(false, "address", error);
    if (provider->cert_file || provider->key_file)
        return require(provider->cert_file && provider->key_file,
                       provider->cert_file ? "key_file" : "cert_file", error);
    struct url url;
    const bool is_loopback =
        url_parse_address(provider->address, &url, NULL) == 0 && url_is_loopback(&url);
    url_free(&url);
    return is_loopback ? 0
                       : error_set(error, EINVAL,
                                   "plain ws is for loopback only: set cert_file and key_file");
}

int keys_finish(struct provider_settings *provider, struct error *error)
{
    if (!provider->guest && !((LOCAL | SANDBOXES) & 1U << provider->type))
        return error_set(error, EINVAL,
                         "type %s works only through the guest: remove 'guest = off'",
                         type_names[provider->type]);
    switch (provider->type) {
    case PROVIDER_AZURE_SANDBOXES:
        return finish_sandboxes(provider, error);
    case PROVIDER_AZURE_SESSIONS:
        return provider->endpoint ? require(provider->identifiers.count > 0, "identifiers", error)
                                  : require(false, "endpoint", error);
    case PROVIDER_COMMAND:
        return require(provider->command, "command", error);
    case PROVIDER_LISTEN:
        return finish_listen(provider, error);
    default:
        return 0;
    }
}

void keys_free(struct provider_settings *provider)
{
    char *const texts[] = {
        provider->name,     provider->root,          provider->user,           provider->egress,
        provider->group,    provider->subscription,  provider->resource_group, provider->region,
        provider->endpoint, provider->api_version,   provider->audience,       provider->ca_file,
        provider->command,  provider->token_command, provider->address,        provider->cert_file,
        provider->key_file,
    };
    for (size_t i = 0; i < COUNT_OF(texts); i++)
        free(texts[i]);
    strings_free(&provider->identifiers);
}
