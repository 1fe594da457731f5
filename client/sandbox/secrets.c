#include "client/sandbox/secrets.h"

#include "client/egress/declared.h"
#include "client/egress/egress.h"
#include "client/providers/azure/pages.h"
#include "client/rest/call.h"
#include "client/sandbox/gate.h"
#include "client/sandbox/state.h"
#include "core/base/text.h"

#include <string.h>
#include <strings.h>

static int add_name(void *context, cJSON *item, struct error *error)
{
    struct strings *names = context;
    const char *name = cJSON_IsString(item) ? item->valuestring : json_text(item, "id");
    name = name ? name : json_text(item, "name");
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
    struct pages pages = {.path = "/secrets", .item = add_name, .context = names};
    result = pages_read(task, provider, &pages, error);
    strings_sort(names);
    return result < 0 ? error_prefix(error, result, "provider %s", provider_name(provider)) : 0;
}

static int call_about(struct task *task, struct provider *provider, const char *name,
                      struct call *call, struct error *error)
{
    char *path = mem_format("/secrets/%s", name);
    call->path = path;
    call->repeatable = true;
    call->is_private = true;
    const int result = call_send(task, provider, call, error);
    cJSON_Delete(call->reply);
    free(path);
    return result < 0 ? error_prefix(error, result, "secret %s", name) : 0;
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
    cJSON *body = cJSON_CreateObject();
    cJSON_AddStringToObject(cJSON_AddObjectToObject(body, "values"), "value", value);
    struct strings secrets = {0};
    strings_add(&secrets, value);
    struct call call = {.method = "PUT", .json = body, .secrets = &secrets};
    result = call_about(task, provider, name, &call, error);
    strings_free(&secrets);
    cJSON_Delete(body);
    return result;
}

/* Looks everywhere, so that a use in a part that easel does not know counts too. */
static bool mentions(const cJSON *policy, const char *name)
{
    char *text = json_print(policy);
    char *reference = mem_format("\"secretId\":\"%s\"", name);
    const bool found = strcasestr(text, reference) != NULL;
    free(reference);
    free(text);
    return found;
}

/* A listing may leave policies out, and a sleeping sandbox may report none even when asked. */
static int check_unused_by(struct task *task, struct sandbox *sandbox, const char *name,
                           struct error *error)
{
    const int result = sandbox->report.egress ? 0 : gate_look(task, sandbox, error);
    if (result < 0 || sandbox_state(sandbox) == SANDBOX_GONE)
        return result;
    if (sandbox->report.egress ? mentions(sandbox->report.egress, name)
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

static int check_listed(const struct strings *names, const char *name, struct error *error)
{
    for (size_t i = 0; i < names->count; i++) {
        if (strcasecmp(names->items[i], name) == 0)
            return 0;
    }
    return error_set(error, ENOENT, "there is no secret '%s': 'easel secret set %s' stores one",
                     name, name);
}

int secrets_remove(struct task *task, struct provider *provider, const char *name,
                   struct error *error)
{
    struct strings names = {0};
    int result = egress_check_secret_name(name, error);
    if (result == 0)
        result = secrets_list(task, provider, &names, error);
    if (result == 0)
        result = check_listed(&names, name, error);
    if (result == 0)
        result = check_unused(task, provider, name, error);
    strings_free(&names);
    if (result < 0)
        return result;
    result = call_about(task, provider, name, &(struct call){.method = "DELETE"}, error);
    return result == -ENOENT ? 0 : result;
}

int secrets_require(struct task *task, struct provider *provider, const struct strings *injections,
                    struct error *error)
{
    struct strings names = {0};
    struct egress egress;
    int result = egress_parse(NULL, injections, &egress, error);
    if (result == 0 && egress.injection_count > 0)
        result = secrets_list(task, provider, &names, error);
    for (size_t i = 0; i < egress.injection_count && result == 0; i++)
        result = check_listed(&names, egress.injections[i].secret, error);
    egress_free(&egress);
    strings_free(&names);
    return result;
}
