#include "client/sandbox/directory.h"

#include "client/sandbox/internal.h"
#include "core/base/text.h"

#include <string.h>

enum { GRACE_MS = 500 }; /* for other providers, once one has the name */

struct search {
    struct client *client;
    char *name;
    struct provider *only; /* NULL: any */
};

void directory_refresh(struct client *client, int64_t age_ms)
{
    struct provider *provider = NULL;
    for (size_t i = 0; (provider = client_provider(client, i)); i++)
        provider_keep_fresh(provider, age_ms);
}

bool directory_is_refreshing(const struct client *client)
{
    const struct provider *provider = NULL;
    for (size_t i = 0; (provider = client_provider(client, i)); i++) {
        if (provider_is_refreshing(provider))
            return true;
    }
    return false;
}

int directory_await(struct task *task, struct client *client, int64_t deadline)
{
    int result = 0;
    while (result == 0 && directory_is_refreshing(client))
        result = condition_wait(task, &client->changed, deadline);
    return result;
}

struct sandbox **directory_all(const struct client *client)
{
    struct sandbox **all = mem_alloc(1, sizeof(struct sandbox *));
    size_t count = 0;
    const struct provider *provider = NULL;
    for (size_t i = 0; (provider = client_provider(client, i)); i++) {
        all = mem_resize(all, count + provider->listed_count + 1, sizeof(struct sandbox *));
        memcpy(all + count, provider->listed, provider->listed_count * sizeof(struct sandbox *));
        count += provider->listed_count;
    }
    all[count] = NULL;
    return all;
}

static int start_search(struct search *search, struct client *client, const char *typed,
                        struct error *error)
{
    const char *at = strrchr(typed, '@');
    *search =
        (struct search){client, mem_copy(typed, at ? (size_t)(at - typed) : strlen(typed)), NULL};
    if (!report_is_name(search->name) && !report_is_id(search->name))
        return error_set(error, ENOENT, "'%s' is not a sandbox's name: see 'easel ls'", typed);
    return at ? client_provider_named(client, at + 1, &search->only, error) : 0;
}

/* A label that is not unique matches too, so that the clash is reported with its ways out. */
static bool matches(const struct search *search, const struct sandbox *sandbox)
{
    if (search->only && sandbox->provider != search->only)
        return false;
    return text_equals(sandbox_id(sandbox), search->name) ||
           (text_equals(sandbox->report.label, search->name) &&
            !provider_sandbox_by_id(sandbox->provider, search->name));
}

static int explain_absence(const struct search *search, struct error *error)
{
    const struct provider *provider = NULL;
    for (size_t i = 0; (provider = client_provider(search->client, i)); i++) {
        const struct error *problem = provider_problem(provider);
        if (problem && (!search->only || provider == search->only))
            return error_set(error, sandbox_is_trouble(problem->code) ? problem->code : -EIO,
                             "cannot look for %s: %s", search->name, problem->text);
    }
    const char *hidden = client_settings(search->client)->hidden;
    if (hidden && !search->only)
        return error_set(error, ENOENT, "there is no sandbox '%s' in sight: %s", search->name,
                         hidden);
    return error_set(error, ENOENT,
                     "there is no sandbox '%s': 'easel ls' lists them and 'easel new' makes one",
                     search->name);
}

static int pick(const struct search *search, struct sandbox **sandbox, struct error *error)
{
    struct sandbox **all = directory_all(search->client);
    struct strings titles = {0};
    for (size_t i = 0; all[i]; i++) {
        if (matches(search, all[i])) {
            *sandbox = all[i];
            strings_adopt(&titles, mem_format("%s@%s", sandbox_name(all[i]),
                                              provider_name(all[i]->provider)));
        }
    }
    char *choices = strings_join(&titles, " or ");
    int result = titles.count == 0 ? explain_absence(search, error) : 0;
    if (titles.count > 1)
        result = error_set(error, ENOTUNIQ, "several sandboxes are named '%s': write %s",
                           search->name, choices);
    free(choices);
    strings_free(&titles);
    free(all);
    return result;
}

/* Whether a provider that has answered has it, and none that is still out had it last time. */
static bool is_found(const struct search *search)
{
    struct sandbox **all = directory_all(search->client);
    bool answered = false;
    bool outstanding = false;
    for (size_t i = 0; all[i]; i++) {
        if (matches(search, all[i]))
            *(provider_is_refreshing(all[i]->provider) ? &outstanding : &answered) = true;
    }
    free(all);
    return answered && !outstanding;
}

static int list_for(struct task *task, const struct search *search)
{
    if (search->only)
        return provider_refresh(task, search->only, NULL);
    directory_refresh(search->client, 0);
    int result = 0;
    while (result == 0 && directory_is_refreshing(search->client) && !is_found(search))
        result = condition_wait(task, &search->client->changed, CLOCK_NEVER);
    return result < 0 ? result : directory_await(task, search->client, clock_ms() + GRACE_MS);
}

int directory_find(struct task *task, struct client *client, const char *name,
                   struct sandbox **sandbox, struct error *error)
{
    struct search search;
    int result = start_search(&search, client, name, error);
    if (result == 0 && list_for(task, &search) == -ECANCELED)
        result = error_set(error, ECANCELED, "interrupted");
    if (result == 0)
        result = pick(&search, sandbox, error);
    /* A remembered name may have passed to another sandbox since. */
    if (result == 0 && provider_problem((*sandbox)->provider))
        result = error_from(error, provider_problem((*sandbox)->provider));
    free(search.name);
    return result;
}

int directory_recall(struct client *client, const char *name, struct sandbox **sandbox,
                     struct error *error)
{
    struct search search;
    int result = start_search(&search, client, name, error);
    if (result == 0)
        result = pick(&search, sandbox, error);
    free(search.name);
    return result;
}
