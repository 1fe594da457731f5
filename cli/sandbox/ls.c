#include "cli/listing.h"
#include "cli/output.h"
#include "cli/sandbox/sandbox.h"
#include "client/sandbox/directory.h"
#include "client/sandbox/gate.h"
#include "client/terminals/status_poll.h"

enum { WARNINGS_MAX = 5 };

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

static void poll_one(struct task *task, void *sandbox)
{
    if (!status_poll_would_disturb(sandbox))
        status_poll_run(task, sandbox);
}

static void poll_all(struct task *task, struct sandbox *const *all, const struct provider *only)
{
    struct task_group *glances = task_group_new(task_loop(task));
    for (; *all; all++) {
        if (!only || sandbox_provider(*all) == only)
            task_group_spawn(glances, poll_one, *all);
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
        result = only ? provider_refresh(task, only, error) : listing_refresh(task, client, error);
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
