#include "client/sandbox/registry.h"

#include "client/sandbox/state.h"
#include "core/base/text.h"

#include <string.h>

#define LISTING_FILE "listing.json"

enum { LISTING_VERSION = 1, EVER_SEEN_LIMIT = 10 * PROVIDER_SANDBOX_LIMIT };

uint64_t registry_now(void)
{
    return uv_hrtime();
}

static int compare_names(const void *a, const void *b)
{
    return strcmp(sandbox_name(*(struct sandbox *const *)a),
                  sandbox_name(*(struct sandbox *const *)b));
}

/* `owners` maps each name to its only bearer, or to `owners` itself where there are several. */
static void claim(struct map *owners, const char *name, struct sandbox *sandbox)
{
    const void *earlier = map_put_text(owners, name, sandbox);
    if (earlier && earlier != sandbox)
        map_put_text(owners, name, owners);
}

static void name_within(struct provider *provider)
{
    provider->listed =
        mem_resize(provider->listed, map_count(provider->sandboxes), sizeof(struct sandbox *));
    provider->listed_count = 0;
    struct map *owners = map_new();
    struct map_cursor cursor = {0};
    for (struct sandbox *sandbox; (sandbox = map_next(provider->sandboxes, &cursor));) {
        if (sandbox->report.state == SANDBOX_GONE)
            continue;
        provider->listed[provider->listed_count++] = sandbox;
        claim(owners, sandbox->report.id, sandbox);
        if (sandbox->report.label)
            claim(owners, sandbox->report.label, sandbox);
    }
    for (size_t i = 0; i < provider->listed_count; i++) {
        struct sandbox *sandbox = provider->listed[i];
        const char *label = sandbox->report.label;
        sandbox->has_own_name = label && map_get_text(owners, label) == sandbox;
    }
    qsort(provider->listed, provider->listed_count, sizeof(struct sandbox *), compare_names);
    map_free(owners, NULL);
}

static void title_across(struct client *client)
{
    struct map *owners = map_new();
    const struct provider *provider = NULL;
    struct sandbox *sandbox = NULL;
    for (size_t p = 0; (provider = client_provider(client, p)); p++) {
        for (size_t i = 0; (sandbox = provider_sandbox(provider, i)); i++)
            claim(owners, sandbox_name(sandbox), sandbox);
    }
    for (size_t p = 0; (provider = client_provider(client, p)); p++) {
        for (size_t i = 0; (sandbox = provider_sandbox(provider, i)); i++) {
            free(sandbox->title);
            sandbox->title = NULL;
            if (map_get_text(owners, sandbox_name(sandbox)) != sandbox)
                sandbox->title =
                    mem_format("%s@%s", sandbox_name(sandbox), provider_name(provider));
        }
    }
    map_free(owners, NULL);
}

static char *origin_of(const struct provider_settings *settings)
{
    return mem_format("%s %s %s", settings_type_name(settings->type),
                      settings->endpoint ? settings->endpoint : "",
                      settings->group ? settings->group : "");
}

static void store_listing(const struct provider *provider)
{
    char *path = provider_path(provider, PLACE_CACHE, LISTING_FILE);
    char *origin = origin_of(provider->settings);
    cJSON *stored = NULL;
    const bool is_newer = json_load(path, LISTING_VERSION, &stored, NULL) == -EPROTONOSUPPORT;
    cJSON_Delete(stored);
    stored = cJSON_CreateObject();
    cJSON_AddStringToObject(stored, "origin", origin);
    for (size_t i = 0; i < provider->listed_count; i++) {
        const struct report *report = &provider->listed[i]->report;
        cJSON *item = json_append_object(stored, "sandboxes");
        cJSON_AddStringToObject(item, "id", report->id);
        if (report->label)
            cJSON_AddStringToObject(cJSON_AddObjectToObject(item, "labels"), "name", report->label);
    }
    if (!is_newer && provider_make_directory(provider, PLACE_CACHE, NULL) == 0)
        json_store(path, LISTING_VERSION, stored, NULL);
    cJSON_Delete(stored);
    free(origin);
    free(path);
}

static void publish(struct provider *provider)
{
    if (!provider->is_remembered) {
        name_within(provider);
        title_across(provider->client);
        store_listing(provider);
        provider->is_remembered = true;
    }
    condition_signal(&provider->client->changed);
}

static void set_state(struct sandbox *sandbox, enum sandbox_state state)
{
    if (state == sandbox->report.state)
        return;
    if (state == SANDBOX_GONE || sandbox->report.state == SANDBOX_GONE)
        sandbox->provider->is_remembered = false;
    sandbox->report.state = state;
    condition_signal(&sandbox->changed);
}

static struct sandbox *absorb(struct provider *provider, struct report *report, uint64_t asked_at)
{
    struct sandbox *sandbox = map_get_text(provider->sandboxes, report->id);
    if (!sandbox && map_count(provider->sandboxes) < EVER_SEEN_LIMIT) {
        sandbox = MEM_NEW(struct sandbox);
        sandbox->provider = provider;
        sandbox->report.id = mem_string(report->id);
        map_put_text(provider->sandboxes, report->id, sandbox);
        provider->is_remembered = false;
    }
    if (sandbox && asked_at >= sandbox->asked_at) {
        set_state(sandbox, report->state);
        /* The id, and a label that is the same, stay where callers may be pointing. */
        const struct report fresh = *report;
        *report = sandbox->report;
        sandbox->report = fresh;
        sandbox->report.id = report->id;
        report->id = fresh.id;
        if (fresh.state == SANDBOX_GONE || text_equals(fresh.label, report->label)) {
            sandbox->report.label = report->label;
            report->label = fresh.label;
        } else {
            provider->is_remembered = false;
        }
        if (!fresh.lifecycle && !fresh.is_whole) {
            sandbox->report.lifecycle = report->lifecycle;
            report->lifecycle = NULL;
        }
        if (fresh.state != SANDBOX_RUNNING)
            sandbox->seen_stopped_at = clock_ms();
        sandbox->asked_at = asked_at;
        sandbox->heard_at = asked_at > 0 ? clock_ms() : 0;
        sandbox->admitted = false;
    }
    report_free(report);
    return sandbox;
}

struct sandbox *registry_observe(struct provider *provider, struct report *report,
                                 uint64_t asked_at)
{
    const struct sandbox *known = map_get_text(provider->sandboxes, report->id);
    const bool same_state = known && known->report.state == report->state;
    struct sandbox *sandbox = absorb(provider, report, asked_at);
    if (!same_state || !provider->is_remembered)
        publish(provider);
    return sandbox;
}

int registry_observe_all(struct provider *provider, struct reports *reports, uint64_t asked_at,
                         struct error *error)
{
    int result = 0;
    for (size_t i = 0; i < reports->count; i++) {
        if (!absorb(provider, &reports->items[i], asked_at))
            result = error_set(error, EOVERFLOW, "the service has named over %d sandboxes",
                               EVER_SEEN_LIMIT);
    }
    for (size_t i = 0; i < provider->listed_count; i++) {
        struct sandbox *sandbox = provider->listed[i];
        if (sandbox->asked_at < asked_at && sandbox->in_use)
            sandbox->heard_at = 0;
        else if (sandbox->asked_at < asked_at)
            set_state(sandbox, SANDBOX_GONE);
    }
    publish(provider);
    return result;
}

void registry_doubt(struct sandbox *sandbox)
{
    sandbox->heard_at = 0;
    sandbox->asked_at = registry_now();
}

int registry_bury(struct sandbox *sandbox, struct error *error)
{
    sandbox->asked_at = registry_now();
    sandbox->heard_at = clock_ms();
    set_state(sandbox, SANDBOX_GONE);
    publish(sandbox->provider);
    return error_set(error, SANDBOX_IS_GONE, "%s no longer exists: see 'easel ls'",
                     sandbox_title(sandbox));
}

void registry_load(struct provider *provider)
{
    provider->sandboxes = map_new();
    char *path = provider_path(provider, PLACE_CACHE, LISTING_FILE);
    char *origin = origin_of(provider->settings);
    cJSON *stored = NULL;
    json_load(path, LISTING_VERSION, &stored, NULL);
    cJSON *items =
        text_equals(json_text(stored, "origin"), origin) ? json_get(stored, "sandboxes") : NULL;
    cJSON *item = NULL;
    cJSON_ArrayForEach (item, items) {
        struct report report;
        if (report_parse(item, &report, NULL) == 0)
            absorb(provider, &report, 0);
    }
    name_within(provider);
    title_across(provider->client);
    provider->is_remembered = true;
    cJSON_Delete(stored);
    free(origin);
    free(path);
}

static void free_sandbox(void *value)
{
    struct sandbox *sandbox = value;
    report_free(&sandbox->report);
    free(sandbox->title);
    free(sandbox->woken_by);
    free(sandbox->waking_for);
    free(sandbox);
}

void registry_free(struct provider *provider)
{
    map_free(provider->sandboxes, free_sandbox);
    free(provider->listed);
}
