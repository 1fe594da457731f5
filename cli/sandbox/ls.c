#include "cli/output.h"
#include "cli/progress.h"
#include "cli/sandbox/sandbox.h"
#include "client/sandbox/directory.h"
#include "client/sandbox/gate.h"
#include "client/terminals/status_poll.h"
#include "mux/mux.h"

enum { GRACE_MS = 4000, WARNINGS_MAX = 5 };

cJSON *ls_entry(const struct sandbox *sandbox)
{
    cJSON *entry = mem_require(cJSON_CreateObject());
    cJSON_AddStringToObject(entry, "name", sandbox_name(sandbox));
    cJSON_AddStringToObject(entry, "provider", provider_name(sandbox_provider(sandbox)));
    cJSON_AddStringToObject(entry, "id", sandbox_id(sandbox));
    cJSON_AddStringToObject(entry, "state", sandbox_state_name(sandbox_state(sandbox)));
    cJSON_AddNumberToObject(entry, "waiting", (double)status_poll_waiting(sandbox));
    return entry;
}

static bool any_answered(const struct client *client)
{
    const struct provider *provider = NULL;
    for (size_t i = 0; (provider = client_provider(client, i)); i++) {
        if (!provider_is_refreshing(provider) && !provider_problem(provider))
            return true;
    }
    return false;
}

static void remark_on(const struct settings *settings)
{
    struct error fault;
    if (settings->remark)
        output_notice("%s", settings->remark);
    if (settings->hidden)
        output_notice("%s", settings->hidden);
    if (mux_check_settings(settings, &fault) < 0)
        output_notice("%s", fault.text);
}

int ls_refresh(struct task *task, struct client *client, struct error *error)
{
    struct progress *progress = progress_start(task_loop(task), "Listing sandboxes");
    directory_refresh(client, 0);
    while (!any_answered(client) && directory_is_refreshing(client) &&
           condition_wait(task, client_changed(client), CLOCK_NEVER) == 0)
        continue;
    directory_await(task, client, clock_ms() + GRACE_MS);
    progress_stop(progress);
    remark_on(client_settings(client));

    const struct provider *provider = NULL;
    for (size_t i = 0; (provider = client_provider(client, i)); i++) {
        const struct error *problem = provider_problem(provider);
        if (provider_is_refreshing(provider))
            output_notice("provider %s has not answered yet: 'easel ls %s' waits for it",
                          provider_name(provider), provider_name(provider));
        else if (problem && !any_answered(client) && !client_provider(client, i + 1))
            return error_from(error, problem);
        else if (problem)
            output_notice("%s", problem->text);
    }
    return 0;
}

static void glance(struct task *task, void *sandbox)
{
    if (!status_poll_would_disturb(sandbox))
        status_poll_run(task, sandbox);
}

static void poll_all(struct task *task, struct sandbox *const *all, const struct provider *only)
{
    struct task_group *glances = task_group_new(task_loop(task));
    for (; *all; all++) {
        if (!only || sandbox_provider(*all) == only)
            task_group_spawn(glances, glance, *all);
    }
    task_group_wait(task, glances, 0, CLOCK_NEVER);
    task_group_close(task, glances);
}

static void print(const struct client *client, struct sandbox *const *all,
                  const struct provider *only, bool as_json)
{
    static const char *const keys[] = {"name", "provider", "state", "id"};
    cJSON *entries = cJSON_CreateArray();
    struct strings cells = {0};
    strings_split(&cells, "NAME,PROVIDER,STATE,ID,WAITING", ',');
    const size_t columns = cells.count;
    for (; *all; all++) {
        if (only && sandbox_provider(*all) != only)
            continue;
        cJSON *entry = ls_entry(*all);
        cJSON_AddItemToArray(entries, entry);
        for (size_t i = 0; i < COUNT_OF(keys); i++)
            strings_add(&cells, json_text(entry, keys[i]));
        strings_adopt(&cells, mem_format("%zu", status_poll_waiting(*all)));
    }
    if (as_json)
        output_json(entries);
    else
        cJSON_Delete(entries);
    if (!as_json && cells.count > columns)
        output_table(&cells, columns);
    else if (!as_json && !client_settings(client)->hidden)
        output_notice("no sandboxes yet: 'easel new NAME' makes one");
    strings_free(&cells);
}

static void warn(struct task *task, struct sandbox *const *all, const struct provider *only)
{
    size_t count = 0;
    for (; *all; all++) {
        if (only && sandbox_provider(*all) != only)
            continue;
        char *warning = count < WARNINGS_MAX ? gate_warning(task, *all) : sandbox_warning(*all);
        if (warning && count++ < WARNINGS_MAX)
            output_notice("%s: %s", sandbox_title(*all), warning);
        free(warning);
    }
    if (count > WARNINGS_MAX)
        output_notice("%zu more sandboxes have such a warning", count - WARNINGS_MAX);
}

static int run(struct task *task, struct invocation *call, struct error *error)
{
    struct client *client = NULL;
    struct provider *only = NULL;
    int result = context_client(task, call, &client, error);
    if (result == 0 && call->operands.count > 0)
        result = client_provider_named(client, call->operands.items[0], &only, error);
    if (result == 0)
        result = only ? provider_refresh(task, only, error) : ls_refresh(task, client, error);
    if (result < 0)
        return result;
    struct sandbox **all = directory_all(client);
    poll_all(task, all, only);
    print(client, all, only, invocation_has(call, "json"));
    warn(task, all, only);
    free(all);
    return 0;
}

const struct command command_ls = {
    .name = "ls",
    .operands = "[PROVIDER]",
    .summary = "List sandboxes, waking none",
    .details = "Those of a provider that does not answer are shown as last listed, in the state "
               "'unknown'.",
    .options = (const struct command_option[]){{.name = "json", .help = "print JSON"}, {0}},
    .most_operands = 1,
    .run = run,
};
