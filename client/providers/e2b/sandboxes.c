#include "client/providers/e2b/sandboxes.h"

#include "client/providers/e2b/api.h"
#include "client/providers/e2b/deadline.h"
#include "client/providers/e2b/network.h"
#include "client/providers/e2b/rules.h"
#include "client/providers/e2b/settings.h"
#include "client/sandbox/order.h"
#include "client/sandbox/record.h"
#include "core/base/map.h"
#include "core/base/text.h"

#include <inttypes.h>
#include <string.h>
#include <xxhash.h>

#define DEFAULT_TEMPLATE "base"
#define IDLE_LABEL "easel-idle"
#define SEEN_WITH "e2b_key" /* in the record: a hash of the API key that last found it */

enum { TEMPLATE_LIMIT = 256, SNAPSHOT_MS = 10 * 60 * 1000 };

static int parse(cJSON *sandbox, int64_t skew_ms, struct report *report, struct error *error)
{
    static const char *const kept[] = {"envdAccessToken", "envdVersion", "domain",
                                       "lifecycle",       "autoPause",   "allowInternetAccess",
                                       "startedAt",       "endAt"};
    cJSON *metadata = json_get(sandbox, "metadata");
    const int result =
        report_start(report, json_text(sandbox, "sandboxID"), json_text(metadata, "name"),
                     json_text(metadata, REPORT_NONCE_LABEL), json_text(sandbox, "state"), error);
    if (result < 0)
        return result;
    if (json_says(sandbox, "state", "running"))
        report->state = SANDBOX_RUNNING;
    else if (json_says(sandbox, "state", "paused"))
        report->state = SANDBOX_SUSPENDED;
    const int64_t idle = json_integer(metadata, IDLE_LABEL, LIFECYCLE_IDLE_SECONDS);
    report->tells_idle = true;
    report->idle_seconds = idle >= 0 && idle <= INT32_MAX ? idle : LIFECYCLE_IDLE_SECONDS;
    const int64_t end = json_time(sandbox, "endAt");
    if (end > 0 && report->state == SANDBOX_RUNNING)
        report->deadline = clock_ms() + LARGER(end - skew_ms - clock_wall_ms(), 0);
    report->egress = json_take(sandbox, "network");
    report_keep(report, metadata, NETWORK_LABEL);
    for (size_t i = 0; i < COUNT_OF(kept); i++)
        report_keep(report, sandbox, kept[i]);
    return 0;
}

struct listing {
    struct reports *reports;
    struct map *seen;
};

/* One with an unusable id is left out, so that it does not hide the others. */
static int add_listed(void *context, cJSON *item, int64_t skew_ms, struct error *error)
{
    struct listing *listing = context;
    const char *id = json_text(item, "sandboxID");
    if (!report_is_id(id) || map_put_text(listing->seen, id, listing))
        return 0;
    const int result = reports_check_limit(listing->reports, error);
    return result < 0 ? result : parse(item, skew_ms, reports_add(listing->reports), error);
}

int e2b_list(struct task *task, struct provider *provider, struct reports *reports,
             struct error *error)
{
    struct listing listing = {reports, map_new()};
    const struct api_list list = {"/v2/sandboxes?state=running,paused&limit=100", add_listed,
                                  &listing};
    const int result = api_read_list(task, provider, &list, error);
    map_free(listing.seen, NULL);
    return result;
}

/* Whether the record names another key than the present one, whose hash is to free. */
static bool was_seen_with_another(struct task *task, struct sandbox *sandbox, bool *was_seen,
                                  char **hash)
{
    const char *key = "";
    e2b_key(task, sandbox_provider(sandbox), NULL, &key, NULL);
    *hash = mem_format("%016" PRIx64, XXH3_64bits(key, strlen(key)));
    cJSON *record = NULL;
    record_load(sandbox, &record, NULL);
    *was_seen = json_text(record, SEEN_WITH) != NULL;
    const bool differs = *was_seen && !text_equals(json_text(record, SEEN_WITH), *hash);
    cJSON_Delete(record);
    return differs;
}

static void note_seen(struct task *task, struct sandbox *sandbox)
{
    bool was_seen = false;
    char *hash = NULL;
    if (was_seen_with_another(task, sandbox, &was_seen, &hash) || !was_seen)
        record_set(task, sandbox, SEEN_WITH, cJSON_CreateString(hash), NULL);
    free(hash);
}

/* Another team's key gets the same answer as a sandbox that was deleted. */
static int report_gone(struct task *task, struct sandbox *sandbox, struct report *report,
                       struct error *error)
{
    bool was_seen = false;
    char *hash = NULL;
    const bool may_be_hidden = was_seen_with_another(task, sandbox, &was_seen, &hash);
    free(hash);
    if (may_be_hidden)
        return error_set(error, SANDBOX_NO_ENTRY,
                         "this API key does not find it, and is not the one that last did");
    report_name(report, sandbox_id(sandbox), SANDBOX_GONE);
    return 0;
}

static bool is_own_404(struct http_reply *reply)
{
    cJSON *body = json_parse(buf_text(&reply->refusal), reply->refusal.length);
    const bool is_own =
        reply->status == 404 && json_integer(body, "code", 0) == 404 && json_text(body, "message");
    cJSON_Delete(body);
    return is_own;
}

int e2b_look(struct task *task, struct sandbox *sandbox, struct report *report, struct error *error)
{
    struct http_reply reply = {0};
    struct call call = {.method = "GET",
                        .sandbox = sandbox,
                        .repeatable = true,
                        .wants_json = true,
                        .budget = BUDGET_VITAL,
                        .whole_reply = &reply};
    int result = call_send(task, sandbox_provider(sandbox), &call, error);
    if (result == 0 && !text_equals(json_text(call.reply, "sandboxID"), sandbox_id(sandbox)))
        result = error_set(error, EPROTO, "the service's reply does not describe this sandbox");
    if (result == 0)
        result = parse(call.reply, api_skew(&reply), report, error);
    if (result == 0) {
        note_seen(task, sandbox);
        network_note_report(task, sandbox, report);
    } else if (result == -ENOENT && is_own_404(&reply)) {
        result = report_gone(task, sandbox, report, error);
    }
    http_reply_free(&reply);
    cJSON_Delete(call.reply);
    return result;
}

int e2b_remove(struct task *task, struct sandbox *sandbox, struct error *error)
{
    struct call call = {
        .method = "DELETE", .sandbox = sandbox, .repeatable = true, .budget = BUDGET_VITAL};
    note_seen(task, sandbox); /* it has just been listed */
    const int result = api_send(task, sandbox_provider(sandbox), &call, error);
    return result == -ENOENT ? 0 : result;
}

static bool is_template(const char *name)
{
    return name && text_is_word(name, "-_./:", TEMPLATE_LIMIT);
}

static int check(const struct sandbox_plan *plan, struct error *error)
{
    if (plan->cpu_thousandths || plan->memory_bytes)
        return error_set(
            error, EINVAL,
            "an E2B sandbox has the size of its template: leave out --cpu and --memory");
    if (plan->image && !is_template(plan->image))
        return error_set(
            error, EINVAL,
            "'%.200s' is not the name or id of an E2B template, such as " DEFAULT_TEMPLATE,
            plan->image);
    return 0;
}

static bool is_cut_off(const struct report *report)
{
    return cJSON_IsFalse(json_get(report->own, "allowInternetAccess"));
}

/* A fork of one without a declaration gets whatever policy that has. */
static void add_network(cJSON *body, cJSON *metadata, const struct order *order)
{
    const cJSON *parents = order->parent ? sandbox_report(order->parent)->egress : NULL;
    cJSON *network = order->egress.declared || !parents ? rules_of(&order->egress)
                                                        : cJSON_Duplicate(parents, true);
    if (order->parent && !order->egress.declared && is_cut_off(sandbox_report(order->parent)))
        json_set(network, "denyOut",
                 cJSON_CreateStringArray((const char *[]){RULES_EVERYTHING}, 1));
    char *stamp = network_stamp(network);
    cJSON_AddStringToObject(metadata, NETWORK_LABEL, stamp);
    free(stamp);
    if (network && network->child)
        json_set(body, "network", network);
    else
        cJSON_Delete(network);
}

/* Whether the parent was made elsewhere, perhaps with a policy that the server does not report. */
static bool hides_policy(const struct order *order)
{
    const struct report *report = order->parent ? sandbox_report(order->parent) : NULL;
    return report && !order->egress.declared && !report->egress && !*report->nonce &&
           !is_cut_off(report);
}

/* Without autoPause the service would destroy it at its deadline. */
static cJSON *body_of(const struct order *order, int64_t idle_seconds)
{
    const struct sandbox_plan *plan = order->plan;
    const char *template = plan->image ? plan->image : DEFAULT_TEMPLATE;
    cJSON *body = mem_require(cJSON_CreateObject());
    cJSON_AddStringToObject(body, "templateID", order->snapshot ? order->snapshot : template);
    cJSON_AddTrueToObject(body, "autoPause");
    cJSON *metadata = cJSON_AddObjectToObject(body, "metadata");
    char *idle = mem_format("%" PRId64, idle_seconds);
    cJSON_AddStringToObject(metadata, "name", plan->name);
    cJSON_AddStringToObject(metadata, REPORT_NONCE_LABEL, order->nonce);
    cJSON_AddStringToObject(metadata, IDLE_LABEL, idle);
    free(idle);
    egress_add_variables(&order->egress, &plan->environment,
                         cJSON_AddObjectToObject(body, "envVars"));
    add_network(body, metadata, order);
    return body;
}

static int create(struct task *task, struct provider *provider, const struct order *order,
                  struct report *report, struct error *error)
{
    const int64_t idle =
        order->plan->sets_idle ? order->plan->idle_seconds : LIFECYCLE_IDLE_SECONDS;
    if (hides_policy(order))
        client_notice(provider_client(provider),
                      "%s: E2B reports no egress policy for it, so its fork has open egress",
                      sandbox_title(order->parent));
    cJSON *body = body_of(order, idle);
    struct strings values = {0};
    order_add_values(order, &values);
    char *key = mem_format("Idempotency-Key: %s", order->nonce);
    struct call call = {
        .path = "/sandboxes", .header = key, .wants_json = true, .secrets = &values};
    int result = api_start_run(task, provider, &call, body, deadline_seconds_for(idle), error);
    if (result == -ENOENT)
        error_format_prefix(error, result, "template %s", json_text(body, "templateID"));
    if (result == 0 && report_start(report, json_text(call.reply, "sandboxID"), order->plan->name,
                                    order->nonce, "running", error) < 0)
        result = SANDBOX_UNSURE;
    report->state = SANDBOX_RUNNING;
    cJSON_Delete(call.reply);
    free(key);
    strings_free(&values);
    cJSON_Delete(body);
    return result;
}

const struct kind_making e2b_making = {.check = check, .create = create};

static char *snapshot_name(const struct order *order)
{
    return mem_format("easel-%s", order->nonce);
}

/* The service's own fork takes no metadata, so its copy could have no name. */
static int snapshot(struct task *task, struct order *order, struct error *error)
{
    cJSON *body = cJSON_CreateObject();
    char *name = snapshot_name(order);
    cJSON_AddStringToObject(body, "name", name);
    struct call call = {.method = "POST",
                        .sandbox = order->parent,
                        .path = "/snapshots",
                        .json = body,
                        .wants_json = true,
                        .extra_ms = SNAPSHOT_MS};
    int result = call_send(task, sandbox_provider(order->parent), &call, error);
    if (result == 0 && is_template(json_text(call.reply, "snapshotID")))
        order->snapshot = mem_string(json_text(call.reply, "snapshotID"));
    else if (result == 0)
        result = error_set(error, SANDBOX_UNSURE, "the service's reply names no snapshot");
    cJSON_Delete(call.reply);
    free(name);
    cJSON_Delete(body);
    return result;
}

static int drop_snapshot(struct task *task, const struct order *order, struct error *error)
{
    char *name = snapshot_name(order);
    struct buf path = {0};
    buf_append_text(&path, "/templates/");
    text_append_url_part(&path, order->snapshot ? order->snapshot : name);
    struct call call = {.method = "DELETE", .path = buf_text(&path), .repeatable = true};
    const int result = api_send(task, sandbox_provider(order->parent), &call, error);
    buf_free(&path);
    free(name);
    return result == -ENOENT && !order->snapshot ? 0 : result;
}

const struct kind_forking e2b_forking = {.snapshot = snapshot, .drop_snapshot = drop_snapshot};
