#include "client/sandbox/registry.h"

#include "client/sandbox/internal.h"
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
        if (sandbox->report.state == SANDBOX_GONE ||
            (sandbox->listing == MISSED && !sandbox->in_use))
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

static void store_listing(const struct provider *provider)
{
    char *path = provider_path(provider, PLACE_CACHE, LISTING_FILE);
    cJSON *stored = NULL;
    const bool is_newer = json_load(path, LISTING_VERSION, &stored, NULL) == -EPROTONOSUPPORT;
    cJSON_Delete(stored);
    stored = cJSON_CreateObject();
    cJSON_AddStringToObject(stored, "address", provider->address);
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
    free(path);
}

static void publish(struct provider *provider)
{
    if (!provider->is_remembered) {
        name_within(provider);
        title_across(provider->client);
        if (!provider->keeps_no_listing)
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

static struct sandbox *find_or_add(struct provider *provider, const char *id)
{
    struct sandbox *sandbox = map_get_text(provider->sandboxes, id);
    if (!sandbox && map_count(provider->sandboxes) < EVER_SEEN_LIMIT) {
        sandbox = MEM_NEW(struct sandbox);
        sandbox->provider = provider;
        sandbox->report.id = mem_string(id);
        map_put_text(provider->sandboxes, id, sandbox);
        provider->is_remembered = false;
    }
    return sandbox;
}

/* What a report that is not whole leaves out is taken from the one before. */
static void fill_gaps(struct report *fresh, struct report *earlier)
{
    if (!fresh->tells_idle) {
        fresh->tells_idle = earlier->tells_idle;
        fresh->idle_seconds = earlier->idle_seconds;
    }
    cJSON *next = NULL;
    for (cJSON *member = earlier->own ? earlier->own->child : NULL; member; member = next) {
        next = member->next;
        char *key = mem_string(member->string);
        if (!json_get(fresh->own, key))
            report_keep(fresh, earlier->own, key);
        free(key);
    }
}

/* Leaves what is to be freed in `fresh`. */
static void replace_report(struct sandbox *sandbox, struct report *fresh)
{
    struct report *kept = &sandbox->report;
    if (fresh->guess == SANDBOX_UNKNOWN || fresh->guess != kept->guess)
        sandbox->finding = FOUND_NOTHING;
    if (sandbox->finding != FOUND_NOTHING)
        fresh->state = sandbox->finding == FOUND_RUNNING ? SANDBOX_RUNNING : SANDBOX_SUSPENDED;
    if (!fresh->is_whole)
        fill_gaps(fresh, kept);
    set_state(sandbox, fresh->state);
    /* The id, and a label that is the same, stay where callers may be pointing. */
    struct report stale = *kept;
    *kept = *fresh;
    kept->id = stale.id;
    stale.id = fresh->id;
    if (fresh->state == SANDBOX_GONE || text_equals(fresh->label, stale.label)) {
        kept->label = stale.label;
        stale.label = fresh->label;
    } else {
        sandbox->provider->is_remembered = false;
    }
    *fresh = stale;
}

static struct sandbox *absorb(struct provider *provider, struct report *report, uint64_t asked_at)
{
    struct sandbox *sandbox = find_or_add(provider, report->id);
    if (sandbox && asked_at >= sandbox->asked_at) {
        replace_report(sandbox, report);
        if (sandbox->listing == MISSED) {
            sandbox->listing = LISTED;
            provider->is_remembered = false;
        }
        if (sandbox->report.state != SANDBOX_RUNNING)
            sandbox->seen_stopped_at = clock_ms();
        sandbox->asked_at = asked_at;
        sandbox->heard_at = asked_at > 0 ? clock_ms() : 0;
        sandbox->admitted = false;
    }
    report_free(report);
    return sandbox;
}

static void miss(struct sandbox *sandbox)
{
    sandbox->heard_at = 0;
    if (sandbox->listing == LISTED)
        sandbox->listing = MISSED;
    if (!sandbox->in_use) {
        set_state(sandbox, SANDBOX_UNKNOWN);
        sandbox->provider->is_remembered = false;
    }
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
        if (provider->listed[i]->asked_at < asked_at)
            miss(provider->listed[i]);
    }
    publish(provider);
    return result;
}

static bool has_all_listed(const struct provider *provider, const struct reports *reports)
{
    size_t found = 0;
    for (size_t i = 0; i < reports->count; i++) {
        const struct sandbox *known = provider_sandbox_by_id(provider, reports->items[i].id);
        found += known && known->listing == LISTED;
    }
    return found == provider->listed_count;
}

void registry_foresee(struct provider *provider, const struct reports *reports, uint64_t asked_at)
{
    if (!provider->listing.running || provider_has_answered(provider) ||
        !has_all_listed(provider, reports))
        return;
    for (size_t i = 0; i < reports->count; i++) {
        struct report copy = report_copy(&reports->items[i]);
        absorb(provider, &copy, asked_at);
    }
    provider->is_foreseen = true;
    publish(provider);
}

void registry_doubt(struct sandbox *sandbox)
{
    sandbox->heard_at = 0;
    sandbox->asked_at = registry_now();
}

void registry_settle(struct sandbox *sandbox, bool runs)
{
    if (sandbox->report.guess == SANDBOX_UNKNOWN)
        return;
    sandbox->finding = runs ? FOUND_RUNNING : FOUND_STOPPED;
    set_state(sandbox, runs ? SANDBOX_RUNNING : SANDBOX_SUSPENDED);
    publish(sandbox->provider);
}

struct sandbox *registry_recall(struct provider *provider, const char *id)
{
    struct sandbox *sandbox = provider_sandbox_by_id(provider, id);
    if (!sandbox && report_is_id(id) && (sandbox = find_or_add(provider, id)))
        sandbox->listing = MISSED;
    return sandbox;
}

/* One without an address is from before there were any, and is taken to be of the present one. */
static bool is_of(const cJSON *stored, const struct provider *provider)
{
    const char *address = json_text(stored, "address");
    return !address || text_equals(address, provider->address);
}

void registry_load(struct provider *provider)
{
    provider->sandboxes = map_new();
    char *path = provider_path(provider, PLACE_CACHE, LISTING_FILE);
    cJSON *stored = NULL;
    json_load(path, LISTING_VERSION, &stored, NULL);
    cJSON *items = is_of(stored, provider) ? json_get(stored, "sandboxes") : NULL;
    cJSON *item = NULL;
    cJSON_ArrayForEach (item, items) {
        struct report report;
        const char *label = json_text(json_get(item, "labels"), "name");
        if (report_start(&report, json_text(item, "id"), label, NULL, NULL, NULL) == 0)
            absorb(provider, &report, 0);
    }
    name_within(provider);
    title_across(provider->client);
    provider->is_remembered = true;
    cJSON_Delete(stored);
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
