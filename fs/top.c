#include "fs/top.h"

#include "client/sandbox/directory.h"
#include "core/base/map.h"
#include "core/base/text.h"
#include "fs/driver/lifecycle.h"
#include "fs/store/journal_folders.h"

enum { FRESH_MS = 2000, POLL_MS = 10000, SLOT_LIMIT = 65535 };

static struct volume *append_volume(struct top *top, struct sandbox *sandbox)
{
    struct volume *volume = volume_new(top->host, sandbox, (uint32_t)top->count + 1);
    top->volumes = mem_grow(top->volumes, &top->capacity, top->count + 1, sizeof(void *));
    top->volumes[top->count++] = volume;
    return volume;
}

/* The first journal that was left becomes its own, and each further one gets a hidden volume. */
static struct volume *add_volume(struct top *top, struct sandbox *sandbox)
{
    struct volume *volume = append_volume(top, sandbox);
    map_put(top->by_sandbox, &sandbox, sizeof(void *), volume);
    top->changed_ms = clock_wall_ms();
    struct error error = {0};
    for (struct volume *taker = volume;
         !top->host->read_only && journal_folders_have_abandoned(sandbox); taker = NULL) {
        if (!taker) {
            taker = append_volume(top, sandbox);
            taker->is_hidden = true;
        }
        if (volume_activate(taker, &error) < 0)
            break;
    }
    return volume;
}

static bool needs_volume(const struct top *top, const struct sandbox *sandbox)
{
    const struct volume *volume = map_get(top->by_sandbox, &sandbox, sizeof(void *));
    return !volume || volume_has_returned(volume);
}

void top_follow(struct top *top)
{
    struct sandbox **all = directory_all(top->client);
    for (size_t i = 0; all[i] && !top->only && top->count < SLOT_LIMIT; i++)
        if (needs_volume(top, all[i]))
            add_volume(top, all[i]);
    free(all);
    for (size_t i = 0; i < top->count; i++)
        volume_follow(top->volumes[i]);
}

static void follow_client(struct task *task, void *argument)
{
    struct top *top = argument;
    do
        top_follow(top);
    while (condition_wait(task, client_changed(top->client), CLOCK_NEVER) == 0);
}

/* Only a listing shows that a sandbox which nobody is using has gone, or woken. */
static void poll_providers(struct task *task, void *argument)
{
    struct top *top = argument;
    while (task_sleep(task, POLL_MS) == 0) {
        for (size_t i = 0; i < top->count; i++)
            if (top->volumes[i] != top->only)
                volume_retire(task, top->volumes[i]);
        bool in_use = false;
        for (size_t i = 0; i < top->count; i++)
            in_use |= volume_is_active(top->volumes[i]) && top_shows(top->volumes[i]);
        struct provider *provider = NULL;
        for (size_t i = 0; in_use && (provider = client_provider(top->client, i)); i++)
            if (!top->only || provider == sandbox_provider(top->only->sandbox))
                provider_keep_fresh(provider,
                                    provider_poll_period(provider, POLL_MS) - POLL_MS / 2);
    }
}

struct top *top_new(struct client *client, const struct volume_host *host, struct sandbox *only)
{
    struct top *top = MEM_NEW(struct top);
    *top = (struct top){
        .client = client,
        .host = host,
        .by_sandbox = map_new(),
        .tasks = task_group_new(client_loop(client)),
        .changed_ms = clock_wall_ms(),
    };
    if (only)
        top->only = add_volume(top, only);
    top_follow(top);
    task_group_spawn(top->tasks, follow_client, top);
    task_group_spawn(top->tasks, poll_providers, top);
    return top;
}

void top_free(struct task *task, struct top *top)
{
    if (!top)
        return;
    task_group_close(task, top->tasks);
    for (size_t i = 0; i < top->count; i++)
        volume_free(task, top->volumes[i]);
    map_free(top->by_sandbox, NULL);
    free(top->volumes);
    free(top);
}

void top_freshen(struct top *top)
{
    directory_refresh(top->client, FRESH_MS);
}

bool top_is_listing(const struct top *top)
{
    const struct provider *provider = NULL;
    for (size_t i = 0; (provider = client_provider(top->client, i)); i++)
        if (provider_is_refreshing(provider) && !provider_problem(provider))
            return true;
    return false;
}

bool top_shows(const struct volume *volume)
{
    return volume->connectivity != CONNECTIVITY_GONE && !volume->is_hidden;
}

struct volume *top_find(const struct top *top, const char *name)
{
    for (size_t i = 0; i < top->count; i++)
        if (top_shows(top->volumes[i]) &&
            text_equals(sandbox_title(top->volumes[i]->sandbox), name))
            return top->volumes[i];
    return NULL;
}
