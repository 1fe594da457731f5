#include "client/providers/azure/egress.h"

#include "client/egress/presets.h"
#include "client/providers/azure/pages.h"
#include "client/providers/azure/policy.h"
#include "client/providers/azure/sandboxes.h"
#include "client/providers/azure/settings.h"
#include "client/sandbox/secrets.h"

static int judge(const struct sandbox *sandbox, const struct egress *egress, struct error *error)
{
    return policy_judge(egress, sandbox_report(sandbox)->egress,
                        &sandbox_settings(sandbox)->egress_accept, error);
}

static int apply(struct task *task, struct sandbox *sandbox, const struct egress *egress,
                 struct error *error)
{
    cJSON *policy = policy_of(egress);
    struct call call = {.path = "/egresspolicy", .json = policy, .repeatable = true};
    const int result = sandboxes_post(task, sandbox, &call, error);
    cJSON_Delete(policy);
    return result;
}

/* Looks everywhere, so that a use in a part that easel does not know counts too. */
static bool uses_secret(const cJSON *policy, const char *name)
{
    char *reference = mem_format("\"secretId\":\"%s\"", name);
    const bool found = json_mentions(policy, reference);
    free(reference);
    return found;
}

static void add_decisions(struct decisions *decisions, const cJSON *entries, bool allowed)
{
    const cJSON *entry = NULL;
    cJSON_ArrayForEach (entry, entries) {
        if (json_text(entry, "host"))
            decisions_add(decisions, json_text(entry, "host"), allowed,
                          json_time(entry, "timestamp"));
    }
}

static int read_decisions(struct task *task, struct sandbox *sandbox, struct decisions *decisions,
                          struct error *error)
{
    struct provider *provider = sandbox_provider(sandbox);
    struct call call = {.method = "GET",
                        .sandbox = sandbox,
                        .path = azure_is_old_dialect(provider) ? "/egress-decisions"
                                                               : "/egressDecisions",
                        .repeatable = true,
                        .wants_json = true};
    const int result = call_send(task, provider, &call, error);
    const cJSON *lists =
        json_get(call.reply, json_get(call.reply, "http") ? "http" : "networkEgress");
    add_decisions(decisions, json_get(lists, "denied"), false);
    add_decisions(decisions, json_get(lists, "allowed"), true);
    cJSON_Delete(call.reply);
    return result < 0 && call.kind == ERROR_WRONG_STATE ? SANDBOX_IS_ASLEEP : result;
}

const struct kind_policy azure_policy = {
    .judge = judge,
    .apply = apply,
    .uses_secret = uses_secret,
    .decisions = read_decisions,
};

static int add_name(void *names, cJSON *item, struct error *error)
{
    const char *name = cJSON_IsString(item) ? item->valuestring : json_text(item, "id");
    return secrets_add_name(names, name ? name : json_text(item, "name"), error);
}

static int list_secrets(struct task *task, struct provider *provider, struct strings *names,
                        struct error *error)
{
    struct pages pages = {.path = "/secrets", .item = add_name, .context = names};
    return pages_read(task, provider, &pages, error);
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
    return result;
}

static int set_secret(struct task *task, struct provider *provider, const char *name,
                      const char *value, struct error *error)
{
    cJSON *body = cJSON_CreateObject();
    cJSON *values = cJSON_AddObjectToObject(body, "values");
    cJSON_AddStringToObject(values, PRESETS_PLAIN_PART, value);
    struct strings secrets = {0};
    strings_add(&secrets, value);
    const char *part = NULL;
    char *derived = presets_derive(name, value, &part);
    if (derived) {
        cJSON_AddStringToObject(values, part, derived);
        strings_adopt(&secrets, derived);
    }
    struct call call = {.method = "PUT", .json = body, .secrets = &secrets};
    const int result = call_about(task, provider, name, &call, error);
    strings_free(&secrets);
    cJSON_Delete(body);
    return result;
}

static int remove_secret(struct task *task, struct provider *provider, const char *name,
                         struct error *error)
{
    const int result = call_about(task, provider, name, &(struct call){.method = "DELETE"}, error);
    return result == -ENOENT ? 0 : result;
}

const struct kind_secrets azure_secrets = {list_secrets, set_secret, remove_secret};
