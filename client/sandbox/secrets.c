#include "client/sandbox/secrets.h"

#include "client/egress/egress.h"
#include "client/sandbox/declared.h"
#include "client/sandbox/gate.h"
#include "client/sandbox/internal.h"
#include "core/base/text.h"

#include <string.h>
#include <strings.h>

int secrets_add_name(struct strings *names, const char *name, struct error *error)
{
    if (names->count == SECRETS_COUNT_LIMIT)
        return error_set(error, EOVERFLOW, "the service lists over %d secrets",
                         SECRETS_COUNT_LIMIT);
    if (name && egress_check_secret_name(name, NULL) == 0)
        strings_add(names, name);
    return 0;
}

int secrets_list(struct task *task, struct provider *provider, struct strings *names,
                 struct error *error)
{
    int result = provider_require(provider, PROVIDER_SECRETS, error);
    if (result < 0)
        return result;
    result = provider_kind(provider)->secrets->list(task, provider, names, error);
    strings_sort(names);
    return result < 0 ? error_prefix(error, result, "provider %s", provider_name(provider)) : 0;
}

int secrets_set(struct task *task, struct provider *provider, const char *name, const char *value,
                struct error *error)
{
    int result = provider_require(provider, PROVIDER_SECRETS, error);
    if (result == 0)
        result = egress_check_secret_name(name, error);
    if (result < 0)
        return result;
    if (!*value || !text_is_printable(value, strlen(value)))
        return error_set(error, EINVAL,
                         "a secret goes into a header, so give one line of text on standard input");
    result = provider_kind(provider)->secrets->set(task, provider, name, value, error);
    return result < 0 ? error_prefix(error, result, "secret %s", name) : 0;
}

/* A listing may leave policies out, and a sleeping sandbox may report none even when asked. */
static int check_unused_by(struct task *task, struct sandbox *sandbox, const char *name,
                           struct error *error)
{
    const int result = sandbox->report.egress ? 0 : gate_look(task, sandbox, error);
    if (result < 0 || sandbox_state(sandbox) == SANDBOX_GONE)
        return result;
    if (sandbox->report.egress
            ? sandbox_kind(sandbox)->policy->uses_secret(sandbox->report.egress, name)
            : declared_injects(sandbox, name))
        return error_set(error, EBUSY,
                         "%s uses the secret %s and could not resume without it: remove that "
                         "sandbox first, or replace the value with 'easel secret set'",
                         sandbox_title(sandbox), name);
    return 0;
}

static int check_unused(struct task *task, struct provider *provider, const char *name,
                        struct error *error)
{
    int result = provider_refresh(task, provider, error);
    const size_t count = provider->listed_count;
    struct sandbox **listed = mem_copy(provider->listed, count * sizeof(struct sandbox *));
    for (size_t i = 0; i < count && result == 0; i++)
        result = check_unused_by(task, listed[i], name, error);
    free(listed);
    return result;
}

static int check_listed(const struct provider *provider, const struct strings *names,
                        const char *name, struct error *error)
{
    for (size_t i = 0; i < names->count; i++) {
        if (strcasecmp(names->items[i], name) == 0)
            return 0;
    }
    const bool is_alone = !client_provider(provider_client(provider), 1);
    return error_set(error, ENOENT, "there is no secret '%s': 'easel secret set %s%s%s' stores one",
                     name, name, is_alone ? "" : "@", is_alone ? "" : provider_name(provider));
}

int secrets_remove(struct task *task, struct provider *provider, const char *name,
                   struct error *error)
{
    struct strings names = {0};
    struct error cause;
    int result = egress_check_secret_name(name, error);
    if (result == 0 && secrets_list(task, provider, &names, &cause) == 0)
        result = check_listed(provider, &names, name, error);
    else if (result == 0 && cause.kind != ERROR_NO_ROUTE)
        result = error_from(error, &cause);
    if (result == 0)
        result = check_unused(task, provider, name, error);
    strings_free(&names);
    if (result < 0)
        return result;
    result = provider_kind(provider)->secrets->remove(task, provider, name, error);
    return result < 0 ? error_prefix(error, result, "secret %s", name) : 0;
}

int secrets_require(struct task *task, struct provider *provider, const struct egress *egress,
                    struct error *error)
{
    struct strings names = {0};
    struct error cause;
    int result = egress->injection_count > 0 ? secrets_list(task, provider, &names, &cause) : 0;
    for (size_t i = 0; i < egress->injection_count && result == 0; i++)
        result = check_listed(provider, &names, egress->injections[i].secret, &cause);
    strings_free(&names);
    return result < 0 && cause.kind != ERROR_NO_ROUTE ? error_from(error, &cause) : 0;
}
