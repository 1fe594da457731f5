#include "client/providers/azure/sandboxes.h"

#include "client/link/stream_dial.h"
#include "client/providers/azure/pages.h"
#include "client/providers/local/local_host.h"
#include "client/rest/call.h"
#include "client/sandbox/registry.h"
#include "core/base/map.h"
#include "core/base/text.h"

#include <string.h>

enum { PAGE_SIZE = 100 };

bool sandboxes_is_old_dialect(const struct provider *provider)
{
    return strcmp(provider_settings(provider)->api_version, "2026-09") < 0;
}

struct listing {
    struct reports *reports;
    struct map *seen;
};

/* One with an unusable id is left out, so that it does not hide the others. */
static int add_listed(void *context, cJSON *item, struct error *error)
{
    struct listing *listing = context;
    const char *id = json_text(item, "id");
    if (!report_is_id(id) || map_put_text(listing->seen, id, listing))
        return 0;
    if (listing->reports->count == PROVIDER_SANDBOX_LIMIT)
        return error_set(error, EOVERFLOW,
                         "the service lists over %d sandboxes, which is the limit",
                         PROVIDER_SANDBOX_LIMIT);
    return report_parse(item, reports_add(listing->reports), error);
}

/*
 * A bare array does not say whether more follows, and the service may cap or ignore pageSize. So
 * pages are asked for until one brings nothing new.
 */
static int list_numbered_pages(struct task *task, struct provider *provider,
                               struct listing *listing, bool names_size, struct error *error)
{
    const bool is_local = provider_settings(provider)->type == PROVIDER_LOCAL;
    size_t longest = is_local ? PAGE_SIZE : 0;
    for (uint32_t page = 1;; page++) {
        const size_t before = listing->reports->count;
        char *path = names_size ? mem_format("/sandboxes?page=%u&pageSize=%d", page, PAGE_SIZE)
                                : mem_format("/sandboxes?page=%u", page);
        struct pages pages = {.path = path, .item = add_listed, .context = listing};
        const int result = pages_read(task, provider, &pages, error);
        free(path);
        if (result < 0)
            return page > 1 && (result == -EINVAL || result == -ENOENT) ? 0 : result;
        if (pages.was_linked || listing->reports->count == before || pages.count < longest)
            return 0;
        longest = pages.count;
    }
}

/* Only a draft names the paging parameters, so one that the service objects to is dropped. */
static bool refuses_paging(int code, const struct error *error)
{
    return code == -EINVAL && error &&
           (strcasestr(error->text, "page") || strcasestr(error->text, "query") ||
            strcasestr(error->text, "parameter"));
}

static int list(struct task *task, struct provider *provider, struct reports *reports,
                struct error *error)
{
    if (provider_settings(provider)->type == PROVIDER_LOCAL && !local_host_has_sandboxes())
        return 0;
    struct listing listing = {.reports = reports, .seen = map_new()};
    struct pages pages = {.path = "/sandboxes", .item = add_listed, .context = &listing};
    const bool is_numbered = sandboxes_is_old_dialect(provider);
    int result = is_numbered ? list_numbered_pages(task, provider, &listing, true, error) : 0;
    if (refuses_paging(result, error))
        result = list_numbered_pages(task, provider, &listing, false, error);
    if (!is_numbered || refuses_paging(result, error))
        result = pages_read(task, provider, &pages, error);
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
    return report_parse(reply, report, error);
}

static int look(struct task *task, struct sandbox *sandbox, struct report *report,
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
    if (result != SANDBOX_IS_GONE && call.status != 404)
        return result;
    report_name(report, sandbox_id(sandbox), SANDBOX_GONE);
    return 0;
}

static int remove_sandbox(struct task *task, struct sandbox *sandbox, struct error *error)
{
    struct call call = {
        .method = "DELETE", .sandbox = sandbox, .repeatable = true, .budget = BUDGET_VITAL};
    const int result = call_send(task, sandbox_provider(sandbox), &call, error);
    cJSON_Delete(call.reply);
    return result == SANDBOX_IS_GONE ? 0 : result;
}

const struct provider_kind sandboxes_kind = {
    .abilities = 1U << PROVIDER_ENDPOINTS | 1U << PROVIDER_CREATE | 1U << PROVIDER_DELETE |
                 1U << PROVIDER_SUSPEND | 1U << PROVIDER_SECRETS,
    .list = list,
    .look = look,
    .remove = remove_sandbox,
    .dialler = {.dial = stream_dial},
};

int sandboxes_create(struct task *task, struct provider *provider, const cJSON *body,
                     const struct strings *secrets, struct report *report, struct error *error)
{
    struct call call = {.method = sandboxes_is_old_dialect(provider) ? "PUT" : "POST",
                        .path = "/sandboxes",
                        .json = body,
                        .wants_json = true,
                        .secrets = secrets};
    int result = call_send(task, provider, &call, error);
    if (result == 0 && report_parse(call.reply, report, error) < 0)
        result = SANDBOX_UNSURE;
    cJSON_Delete(call.reply);
    return result;
}

/* A reply that describes this sandbox spares a look. That to a stop describes a snapshot. */
static int post(struct task *task, struct sandbox *sandbox, struct call *call, struct error *error)
{
    cJSON *empty = cJSON_CreateObject(); /* a POST without a body may hang */
    call->method = "POST";
    call->sandbox = sandbox;
    call->budget = BUDGET_VITAL;
    call->json = call->json ? call->json : empty;
    int result = call_send(task, sandbox_provider(sandbox), call, error);
    struct report report = {0};
    if (result == 0 && json_get(call->reply, "state") &&
        parse_own(sandbox, call->reply, &report, NULL) == 0)
        registry_observe(sandbox_provider(sandbox), &report, registry_now());
    else
        registry_doubt(sandbox);
    if (result == SANDBOX_IS_ASLEEP || (call->status == 409 && !strstr(call->code, "Disabled")) ||
        text_equals(call->code, "InvalidSandboxState"))
        result = result == SANDBOX_IS_GONE ? result : -EALREADY;
    report_free(&report);
    cJSON_Delete(call->reply);
    cJSON_Delete(empty);
    return result;
}

int sandboxes_resume(struct task *task, struct sandbox *sandbox, struct error *error)
{
    return post(task, sandbox, &(struct call){.path = "/resume"}, error);
}

int sandboxes_stop(struct task *task, struct sandbox *sandbox, struct error *error)
{
    return post(task, sandbox, &(struct call){.path = "/stop"}, error);
}

int sandboxes_set_lifecycle(struct task *task, struct sandbox *sandbox, const cJSON *policy,
                            struct error *error)
{
    struct call call = {.path = "/lifecycle", .json = policy, .repeatable = true};
    return post(task, sandbox, &call, error);
}
