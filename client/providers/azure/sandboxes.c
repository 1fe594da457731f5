#include "client/providers/azure/sandboxes.h"

#include "client/providers/azure/pages.h"
#include "client/providers/azure/settings.h"
#include "client/sandbox/hold.h"
#include "client/sandbox/order.h"
#include "client/sandbox/registry.h"
#include "core/base/map.h"
#include "core/base/text.h"

#include <string.h>
#include <strings.h>

enum { PAGE_SIZE = 100 };

static const char *const paging_words[] = {"page", "query", "parameter", NULL};

static void read_state(struct report *report)
{
    static const struct {
        const char *word;
        enum sandbox_state state;
        bool is_guess; /* nothing that is published says whether it takes calls */
    } states[] = {
        {"Running", SANDBOX_RUNNING, false},     {"Stopped", SANDBOX_SUSPENDED, false},
        {"Idle", SANDBOX_SUSPENDED, true},       {"StopFailed", SANDBOX_RUNNING, true},
        {"Suspended", SANDBOX_SUSPENDED, false}, {"Creating", SANDBOX_STARTING, false},
        {"Resuming", SANDBOX_STARTING, false},   {"Stopping", SANDBOX_SUSPENDING, false},
        {"Deleting", SANDBOX_DELETING, false},   {"Failed", SANDBOX_FAILED, false},
    };
    for (size_t i = 0; i < COUNT_OF(states); i++) {
        if (strcasecmp(report->state_word, states[i].word) == 0) {
            report->state = states[i].state;
            report->guess = states[i].is_guess ? states[i].state : SANDBOX_UNKNOWN;
        }
    }
}

int sandboxes_parse(cJSON *sandbox, struct report *report, struct error *error)
{
    const cJSON *labels = json_get(sandbox, "labels");
    const int result =
        report_start(report, json_text(sandbox, "id"), json_text(labels, "name"),
                     json_text(labels, REPORT_NONCE_LABEL), json_text(sandbox, "state"), error);
    if (result < 0)
        return result;
    read_state(report);
    const cJSON *suspend = json_get(json_get(sandbox, "lifecycle"), "autoSuspendPolicy");
    const int64_t interval = json_integer(suspend, "interval", 0);
    report->tells_idle = json_get(sandbox, "lifecycle") != NULL;
    report->idle_seconds = json_is_true(suspend, "enabled") ? LARGER(interval, 0) : 0;
    report->egress = json_take(sandbox, "egressPolicy");
    report_keep(report, sandbox, "lifecycle");
    report_keep(report, sandbox, "identitySettings");
    return 0;
}

struct listing {
    struct reports *reports;
    struct map *seen;
    bool fills_pages;
};

/* One with an unusable id is left out, so that it does not hide the others. */
static int add_listed(void *context, cJSON *item, struct error *error)
{
    struct listing *listing = context;
    const char *id = json_text(item, "id");
    if (!report_is_id(id) || map_put_text(listing->seen, id, listing))
        return 0;
    const int result = reports_check_limit(listing->reports, error);
    return result < 0 ? result : sandboxes_parse(item, reports_add(listing->reports), error);
}

/*
 * A bare array does not say whether more follows, and the service may cap or ignore pageSize. So
 * pages are asked for until one brings nothing new.
 */
static int list_numbered_pages(struct task *task, struct provider *provider,
                               struct listing *listing, bool names_size, struct error *error)
{
    size_t longest = listing->fills_pages ? PAGE_SIZE : 0;
    const uint64_t asked_at = registry_now();
    for (uint32_t page = 1;; page++) {
        const size_t before = listing->reports->count;
        char *path = names_size ? mem_format("/sandboxes?page=%u&pageSize=%d", page, PAGE_SIZE)
                                : mem_format("/sandboxes?page=%u", page);
        struct pages pages = {
            .path = path, .item = add_listed, .context = listing, .optional = paging_words};
        const int result = pages_read(task, provider, &pages, error);
        free(path);
        if (result < 0)
            return page > 1 && (result == -EINVAL || result == -ENOENT) ? 0 : result;
        if (pages.was_linked || listing->reports->count == before || pages.count < longest)
            return 0;
        longest = pages.count;
        if (page == 1 && longest < PAGE_SIZE)
            registry_foresee(provider, listing->reports, asked_at);
    }
}

/* Only a draft names the paging parameters, so one that the service objects to is dropped. */
int sandboxes_list(struct task *task, struct provider *provider, bool fills_pages,
                   struct reports *reports, struct error *error)
{
    struct listing listing = {reports, map_new(), fills_pages};
    struct pages pages = {.path = "/sandboxes", .item = add_listed, .context = &listing};
    const bool is_numbered = azure_is_old_dialect(provider);
    struct error cause = {0};
    int result = is_numbered ? list_numbered_pages(task, provider, &listing, true, &cause) : 0;
    if (result < 0 && cause.kind == ERROR_UNKNOWN_PART)
        result = list_numbered_pages(task, provider, &listing, false, &cause);
    if (!is_numbered || (result < 0 && cause.kind == ERROR_UNKNOWN_PART))
        result = pages_read(task, provider, &pages, &cause);
    if (result < 0)
        result = error_from(error, &cause);
    map_free(listing.seen, NULL);
    if (result == -ENOENT)
        return error_prefix(error, result, "check its subscription, resource_group and group");
    return result;
}

static int parse_own(const struct sandbox *sandbox, cJSON *reply, struct report *report,
                     struct error *error)
{
    if (!text_equals(json_text(reply, "id"), sandbox_id(sandbox)))
        return error_set(error, EPROTO, "the service's reply does not describe this sandbox");
    return sandboxes_parse(reply, report, error);
}

int sandboxes_look(struct task *task, struct sandbox *sandbox, struct report *report,
                   struct error *error)
{
    struct call call = {.method = "GET",
                        .sandbox = sandbox,
                        .repeatable = true,
                        .wants_json = true,
                        .budget = BUDGET_VITAL};
    int result = call_send(task, sandbox_provider(sandbox), &call, error);
    if (result == 0)
        result = parse_own(sandbox, call.reply, report, error);
    cJSON_Delete(call.reply);
    if (result != SANDBOX_IS_GONE)
        return result;
    report_name(report, sandbox_id(sandbox), SANDBOX_GONE);
    return 0;
}

int sandboxes_remove(struct task *task, struct sandbox *sandbox, struct error *error)
{
    struct call call = {
        .method = "DELETE", .sandbox = sandbox, .repeatable = true, .budget = BUDGET_VITAL};
    const int result = call_send(task, sandbox_provider(sandbox), &call, error);
    cJSON_Delete(call.reply);
    return result == SANDBOX_IS_GONE ? 0 : result;
}

int sandboxes_create(struct task *task, struct provider *provider, const struct order *order,
                     struct call *call, struct report *report, struct error *error)
{
    struct strings values = {0};
    order_add_values(order, &values);
    call->method = azure_is_old_dialect(provider) ? "PUT" : "POST";
    call->path = "/sandboxes";
    call->wants_json = true;
    call->secrets = &values;
    int result = call_send(task, provider, call, error);
    if (result == 0 && sandboxes_parse(call->reply, report, error) < 0)
        result = SANDBOX_UNSURE;
    cJSON_Delete(call->reply);
    call->secrets = NULL;
    strings_free(&values);
    return result;
}

/* A reply that describes this sandbox spares a look. That to a stop describes a snapshot. */
int sandboxes_post(struct task *task, struct sandbox *sandbox, struct call *call,
                   struct error *error)
{
    cJSON *empty = cJSON_CreateObject(); /* a POST without a body may hang */
    call->method = "POST";
    call->sandbox = sandbox;
    call->budget = BUDGET_VITAL;
    call->json = call->json ? call->json : empty;
    const int result = call_send(task, sandbox_provider(sandbox), call, error);
    struct report report = {0};
    if (result == 0 && json_get(call->reply, "state") &&
        parse_own(sandbox, call->reply, &report, NULL) == 0)
        registry_observe(sandbox_provider(sandbox), &report, registry_now());
    else
        registry_doubt(sandbox);
    report_free(&report);
    cJSON_Delete(call->reply);
    cJSON_Delete(empty);
    return result == SANDBOX_IS_GONE ? SANDBOX_UNREACHABLE : result; /* only a look can tell that */
}

static int resume(struct task *task, struct sandbox *sandbox, struct error *error)
{
    return sandboxes_post(task, sandbox, &(struct call){.path = "/resume"}, error);
}

int sandboxes_stop(struct task *task, struct sandbox *sandbox, struct error *error)
{
    return sandboxes_post(task, sandbox, &(struct call){.path = "/stop"}, error);
}

/* Any call about a file counts as activity. */
void sandboxes_keep_awake(struct task *task, struct sandbox *sandbox)
{
    const struct access quietly = {.intent = ACCESS_QUIET};
    struct endpoints_entry entry = {0};
    if (hold_own_interval_ms(sandbox) > 0)
        endpoints_stat(task, sandbox, &quietly, sandbox_settings(sandbox)->root, &entry, NULL);
    endpoints_entry_free(&entry);
}

/* The service replaces the whole policy, so all of it is sent. */
int sandboxes_set_idle(struct task *task, struct sandbox *sandbox, int64_t seconds,
                       struct error *error)
{
    cJSON *policy = cJSON_Duplicate(json_get(sandbox_report(sandbox)->own, "lifecycle"), true);
    cJSON *suspend = json_get(policy, "autoSuspendPolicy");
    if (cJSON_IsObject(suspend))
        json_set(suspend, "interval", cJSON_CreateNumber((double)seconds));
    struct call call = {.path = "/lifecycle", .json = policy, .repeatable = true};
    const int result = sandboxes_post(task, sandbox, &call, error);
    cJSON_Delete(policy);
    return result;
}

const struct kind_sleeping sandboxes_sleeping = {
    .suspend = sandboxes_stop,
    .resume = resume,
    .keep_awake = sandboxes_keep_awake,
    .set_idle = sandboxes_set_idle,
};
