#include "client/providers/azure/snapshots.h"

#include "client/providers/azure/pages.h"
#include "client/providers/azure/sandboxes.h"
#include "core/base/text.h"

static int snapshot(struct task *task, struct order *order, struct error *error)
{
    const struct access access = {ACCESS_WAKES, "easel fork"};
    cJSON *body = cJSON_CreateObject();
    cJSON_AddStringToObject(cJSON_AddObjectToObject(body, "labels"), REPORT_NONCE_LABEL,
                            order->nonce);
    struct call call = {.method = "POST",
                        .path = "/snapshot",
                        .json = body,
                        .wants_json = true,
                        .extra_ms = SNAPSHOTS_TIMEOUT_MS};
    int result = call_sandbox(task, order->parent, &access, &call, error);
    if (result == 0 && report_is_id(json_text(call.reply, "id")))
        order->snapshot = mem_string(json_text(call.reply, "id"));
    else if (result == 0)
        result = error_set(error, SANDBOX_UNSURE, "the service's reply names no snapshot");
    cJSON_Delete(call.reply);
    cJSON_Delete(body);
    return result;
}

static int copy_policy(struct task *task, struct sandbox *fork, const char *path,
                       const cJSON *policy, struct error *error)
{
    struct call call = {.path = path, .json = policy, .repeatable = true};
    const int result = sandboxes_post(task, fork, &call, error);
    return result < 0 ? error_prefix(error, result, "cannot give the fork its parent's policies")
                      : 0;
}

/* The egress policy is said to be inherited, but nobody has been seen to try that. */
static int inherit_egress(struct task *task, struct sandbox *fork, const struct order *order,
                          struct error *error)
{
    const struct kind_policy *policy = sandbox_kind(fork)->policy;
    const cJSON *parents = sandbox_report(order->parent)->egress;
    if (order->egress.declared && policy->judge(fork, &order->egress, NULL) < 0)
        return policy->apply(task, fork, &order->egress, error);
    if (!parents || sandbox_report(fork)->egress)
        return 0;
    cJSON *copy = cJSON_Duplicate(parents, true);
    const int result = copy_policy(task, fork, "/egresspolicy", copy, error);
    cJSON_Delete(copy);
    return result;
}

/* A fork starts with the default idle time. It gets its parent's own, without any hold. */
static int inherit(struct task *task, struct sandbox *fork, const struct order *order,
                   struct error *error)
{
    cJSON *lifecycle =
        cJSON_Duplicate(json_get(sandbox_report(order->parent)->own, "lifecycle"), true);
    if (order->plan->idle_seconds > 0 && cJSON_IsObject(json_get(lifecycle, "autoSuspendPolicy")))
        json_set(json_get(lifecycle, "autoSuspendPolicy"), "interval",
                 cJSON_CreateNumber((double)order->plan->idle_seconds));
    int result = inherit_egress(task, fork, order, error);
    if (result == 0 && lifecycle)
        result = copy_policy(task, fork, "/lifecycle", lifecycle, error);
    cJSON_Delete(lifecycle);
    return result;
}

struct search {
    const char *nonce;
    struct strings ids;
};

static int add_if_ours(void *context, cJSON *item, struct error *error)
{
    (void)error;
    struct search *search = context;
    if (text_equals(json_text(json_get(item, "labels"), REPORT_NONCE_LABEL), search->nonce) &&
        report_is_id(json_text(item, "id")))
        strings_add(&search->ids, json_text(item, "id"));
    return 0;
}

static int drop_snapshot(struct task *task, const struct order *order, struct error *error)
{
    struct provider *provider = sandbox_provider(order->parent);
    struct search search = {.nonce = order->nonce};
    struct pages pages = {.path = "/snapshots", .item = add_if_ours, .context = &search};
    int result = order->snapshot ? 0 : pages_read(task, provider, &pages, error);
    if (order->snapshot)
        strings_add(&search.ids, order->snapshot);
    for (size_t i = 0; i < search.ids.count && result == 0; i++) {
        char *path = mem_format("/snapshots/%s", search.ids.items[i]);
        struct call call = {.method = "DELETE", .path = path, .repeatable = true};
        result = call_send(task, provider, &call, error);
        result = result == -ENOENT ? 0 : result;
        cJSON_Delete(call.reply);
        free(path);
    }
    strings_free(&search.ids);
    return result;
}

const struct kind_forking azure_forking = {snapshot, inherit, drop_snapshot};
