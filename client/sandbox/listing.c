/* Listing a provider's sandboxes, for provider.h. */
#include "client/sandbox/gate.h"
#include "client/sandbox/hold.h"
#include "client/sandbox/internal.h"
#include "client/sandbox/registry.h"

enum { IDLE_LOOKS_MAX = 8 }; /* at sandboxes that a listing lacks and that nothing here uses */
enum { POLL_FOR_EACH_MS = 1500, POLL_MAX_MS = 30000 };

/* The array, to free, ends with NULL. */
static struct sandbox **copy_listed(const struct provider *provider)
{
    struct sandbox **copy = mem_alloc(provider->listed_count + 1, sizeof(struct sandbox *));
    for (size_t i = 0; i < provider->listed_count; i++)
        copy[i] = provider->listed[i];
    return copy;
}

/* A listing can miss a sandbox as pages shift. Taking it for gone would park its unsent writes. */
static void look_for_missed(struct task *task, struct sandbox *const *earlier)
{
    for (uint32_t idle_looks = 0; *earlier; earlier++) {
        if ((*earlier)->heard_at == 0 && ((*earlier)->in_use || idle_looks++ < IDLE_LOOKS_MAX))
            gate_look(task, *earlier, NULL);
    }
}

static int take_in(struct task *task, struct provider *provider, struct reports *reports,
                   uint64_t asked_at, struct error *error)
{
    struct sandbox **listed = copy_listed(provider);
    const int result = registry_observe_all(provider, reports, asked_at, error);
    if (result == 0)
        look_for_missed(task, listed);
    free(listed);
    listed = copy_listed(provider);
    for (size_t i = 0; result == 0 && listed[i]; i++)
        hold_expire(task, listed[i]);
    free(listed);
    return result;
}

static void list_sandboxes(struct task *task, void *argument)
{
    struct provider *provider = argument;
    struct reports reports = {0};
    struct error error = {0};
    const uint64_t asked_at = registry_now();
    int result = provider_kind(provider)->list(task, provider, &reports, &error);
    if (result == 0)
        result = take_in(task, provider, &reports, asked_at, &error);
    if (result < 0)
        error_format_prefix(&error, result, "provider %s", provider_name(provider));
    reports_free(&reports);
    shared_job_end(&provider->listing, result, &error);
    condition_signal(&provider->client->changed);
}

static void start_refresh(struct provider *provider)
{
    shared_job_start(provider->client, &provider->listing, list_sandboxes, provider);
}

void provider_keep_fresh(struct provider *provider, int64_t age_ms)
{
    const int64_t listed_at = provider->listing.ended_at;
    if (listed_at == 0 || clock_ms() - listed_at >= age_ms)
        start_refresh(provider);
}

int provider_refresh(struct task *task, struct provider *provider, struct error *error)
{
    start_refresh(provider);
    return shared_job_await(task, &provider->listing, error);
}

int64_t provider_poll_period(const struct provider *provider, int64_t least_ms)
{
    return LARGER(least_ms,
                  SMALLER((int64_t)provider->listed_count * POLL_FOR_EACH_MS, POLL_MAX_MS));
}

bool provider_is_refreshing(const struct provider *provider)
{
    return provider->listing.running;
}

bool provider_is_listed(const struct provider *provider)
{
    return !provider_is_refreshing(provider) && !provider_problem(provider);
}

bool provider_has_answered(const struct provider *provider)
{
    return provider->is_foreseen || provider->listing.ended_at != 0;
}

const struct error *provider_problem(const struct provider *provider)
{
    return provider->listing.failure.code < 0 ? &provider->listing.failure : NULL;
}

struct sandbox *provider_sandbox(const struct provider *provider, size_t index)
{
    return index < provider->listed_count ? provider->listed[index] : NULL;
}

struct sandbox *provider_sandbox_by_id(const struct provider *provider, const char *id)
{
    return map_get_text(provider->sandboxes, id);
}

int provider_confirm_gone(struct task *task, struct provider *provider, const char *id, bool *gone,
                          struct error *error)
{
    struct sandbox *sandbox = registry_recall(provider, id);
    const bool is_open = sandbox && sandbox_state(sandbox) != SANDBOX_GONE;
    const int result = is_open ? gate_look(task, sandbox, error) : 0;
    *gone = sandbox && sandbox_state(sandbox) == SANDBOX_GONE;
    return result;
}
