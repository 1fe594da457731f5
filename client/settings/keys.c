#include "client/settings/keys.h"

#include "core/base/buf.h"

#include <strings.h>

static const struct key common_keys[] = {
    KEY("root", form_root, root),
    KEY("guest", form_auto_or_off, guest),
    KEY("trust", form_switch, trust),
    KEY("wake", form_wake, wake_on_access),
    KEY("merge", form_switch, merge),
    KEY("undo", form_switch, undo),
    KEY("share_link", form_switch, share_link),
    KEY("requests_per_minute", form_rate, requests_per_minute),
    KEY("timeout", form_duration, timeout_ms),
};

/* The common ones, then its type's; NULL past the last. */
static const struct key *key_at(const struct provider_settings *provider, size_t index)
{
    const struct key *key = index < COUNT_OF(common_keys)
                                ? &common_keys[index]
                                : &provider->type->keys[index - COUNT_OF(common_keys)];
    return key->name ? key : NULL;
}

static void *field_of(struct provider_settings *provider, const struct key *key)
{
    return (char *)(key->is_own ? provider->own : provider) + key->offset;
}

int keys_parse_type(const char *value, const struct provider_type **type, struct error *error)
{
    struct buf known = {0};
    for (size_t i = 0; (*type = provider_types[i]) && strcasecmp(value, (*type)->name) != 0; i++)
        buf_printf(&known, "%s%s",
                   i == 0                  ? ""
                   : provider_types[i + 1] ? ", "
                                           : " or ",
                   (*type)->name);
    const int result =
        *type ? 0 : error_set(error, EINVAL, "type: '%s' is not %s", value, buf_text(&known));
    buf_free(&known);
    return result;
}

static int refuse_key(const struct provider_settings *provider, const char *name,
                      struct error *error)
{
    struct buf known = {0};
    const struct key *key = NULL;
    for (size_t i = 0; (key = key_at(provider, i)); i++)
        buf_printf(&known, ", %s", key->name);
    const int result = error_set(error, EINVAL, "a provider of type %s has no key '%s': use type%s",
                                 provider->type->name, name, buf_text(&known));
    buf_free(&known);
    return result;
}

int keys_set(struct provider_settings *provider, const char *name, const char *value,
             struct error *error)
{
    const struct key *key = NULL;
    for (size_t i = 0; (key = key_at(provider, i)); i++) {
        if (strcasecmp(name, key->name) != 0)
            continue;
        const int result = *value ? key->form->read(field_of(provider, key), value, error)
                                  : error_set(error, EINVAL, "give a value or remove the line");
        return result < 0 ? error_prefix(error, result, "%s", key->name) : 0;
    }
    return refuse_key(provider, name, error);
}

void keys_start(struct provider_settings *provider, const struct provider_type *type)
{
    provider->type = type;
    provider->own = mem_alloc(1, type->own_size);
    provider->root = mem_string("/workspace");
    provider->guest = true;
    provider->wake_on_access = true;
    provider->merge = true;
    provider->undo = true;
    provider->share_link = true;
    provider->timeout_ms = INT64_C(30) * 1000;
    if (type->start)
        type->start(provider);
}

int keys_require(bool is_set, const char *key, struct error *error)
{
    return is_set ? 0 : error_set(error, EINVAL, "this provider needs a line '%s = ...'", key);
}

int keys_finish(struct provider_settings *provider, struct error *error)
{
    const struct provider_type *type = provider->type;
    if (!provider->guest && !type->can_lack_guest)
        return error_set(error, EINVAL,
                         "type %s works only through the guest: remove 'guest = off'", type->name);
    return type->finish ? type->finish(provider, error) : 0;
}

void keys_free(struct provider_settings *provider)
{
    const struct key *key = NULL;
    for (size_t i = 0; provider->type && (key = key_at(provider, i)); i++) {
        if (key->form->release)
            key->form->release(field_of(provider, key));
    }
    strings_free(&provider->lines);
    free(provider->own);
    free(provider->name);
}
