#include "cli/context.h"
#include "cli/output.h"
#include "cli/sandbox/sandbox.h"
#include "cli/term/term.h"
#include "client/link/install.h"
#include "client/sandbox/directory.h"
#include "client/sandbox/facts.h"
#include "client/terminals/roster.h"

#include <cjson/cJSON.h>

struct listing {
    struct sandbox **sandboxes;
    struct roster **rosters;
    size_t count;
    struct condition changed;
};

static void note_change(void *context)
{
    struct listing *listing = context;
    condition_signal(&listing->changed);
}

static int find_all(struct task *task, struct invocation *call, struct listing *listing,
                    struct error *error)
{
    struct client *client = NULL;
    int result = context_client(task, call, &client, error);
    if (result == 0)
        result = ls_refresh(task, client, error);
    if (result == 0)
        listing->sandboxes = directory_all(client);
    return result;
}

static int find_sandboxes(struct task *task, struct invocation *call, struct listing *listing,
                          struct error *error)
{
    const char *name = invocation_operand(call, 0);
    if (!name)
        return find_all(task, call, listing, error);
    listing->sandboxes = mem_alloc(2, sizeof(struct sandbox *));
    return context_sandbox(task, call, name, &listing->sandboxes[0], error);
}

struct question {
    struct listing *listing;
    size_t index;
    bool named;
};

/* Asking installs the guest. Only a group is shared, and there that might be a colleague's. */
static bool may_have_terminals(struct task *task, struct sandbox *sandbox)
{
    return sandbox_settings(sandbox)->type != PROVIDER_AZURE_SANDBOXES ||
           facts_are_known(sandbox) || roster_is_known(sandbox) ||
           install_is_present(task, sandbox);
}

static void open_roster(struct task *task, void *argument)
{
    struct question *question = argument;
    struct listing *listing = question->listing;
    struct sandbox *sandbox = listing->sandboxes[question->index];
    const bool asks = sandbox_state(sandbox) == SANDBOX_RUNNING &&
                      (question->named || may_have_terminals(task, sandbox));
    listing->rosters[question->index] = roster_open(sandbox, asks, note_change, listing);
    free(question);
}

static void open_rosters(struct task *task, struct listing *listing, bool named)
{
    while (listing->sandboxes[listing->count])
        listing->count++;
    listing->rosters = mem_alloc(listing->count + 1, sizeof(struct roster *));
    struct task_group *openings = task_group_new(task_loop(task));
    for (size_t i = 0; i < listing->count; i++)
        task_group_spawn(openings, open_roster,
                         mem_copy(&(struct question){listing, i, named}, sizeof(struct question)));
    task_group_wait(task, openings, 0, CLOCK_NEVER);
    task_group_close(task, openings);
}

/* Returns whether all that were asked have answered. */
static bool await_all(struct task *task, struct listing *listing)
{
    bool complete = true;
    int64_t start = clock_ms();
    for (size_t i = 0; i < listing->count; i++) {
        const struct roster *roster = listing->rosters[i];
        int64_t deadline = start + sandbox_settings(listing->sandboxes[i])->timeout_ms;
        while (!roster_is_settled(roster) && condition_wait(task, &listing->changed, deadline) == 0)
            continue;
        const char *problem = roster_is_settled(roster) ? roster_problem(roster) : "no answer";
        if (*problem)
            output_notice("%s: its terminals are listed as last seen: %s",
                          sandbox_title(listing->sandboxes[i]), problem);
        complete &= !*problem;
    }
    return complete;
}

static void add_object(cJSON *array, const struct sandbox *sandbox,
                       const struct term_status *status)
{
    cJSON *object = mem_require(cJSON_CreateObject());
    cJSON_AddStringToObject(object, "sandbox", sandbox_title(sandbox));
    cJSON_AddStringToObject(object, "name", status->name);
    cJSON_AddStringToObject(object, "activity", term_activity_name(status->activity));
    cJSON_AddItemToArray(array, object);
}

static void add_row(struct strings *cells, const struct sandbox *sandbox,
                    const struct term_status *status)
{
    const char *activity = term_activity_name(status->activity);
    strings_adopt(cells, mem_format("%s:%s", sandbox_title(sandbox), status->name));
    if (status->activity == TERM_EXITED)
        strings_adopt(cells, mem_format("%s (%d)", activity, status->exit_status));
    else if (sandbox_state(sandbox) != SANDBOX_RUNNING)
        strings_adopt(cells, mem_format("%s (sleeping)", activity));
    else
        strings_add(cells, activity);
    strings_add(cells, status->program);
    strings_add(cells, status->notification);
}

static void print(const struct listing *listing, bool json)
{
    cJSON *array = json ? mem_require(cJSON_CreateArray()) : NULL;
    struct strings cells = {0};
    strings_split(&cells, "TERMINAL,ACTIVITY,PROGRAM,NOTIFICATION", ',');
    size_t columns = cells.count;
    for (size_t i = 0; i < listing->count; i++) {
        for (size_t k = 0; k < roster_count(listing->rosters[i]); k++) {
            const struct term_status *status = roster_entry(listing->rosters[i], k);
            if (json)
                add_object(array, listing->sandboxes[i], status);
            else
                add_row(&cells, listing->sandboxes[i], status);
        }
    }
    if (json)
        output_json(array);
    else if (cells.count > columns)
        output_table(&cells, columns);
    strings_free(&cells);
}

static int run(struct task *task, struct invocation *call, struct error *error)
{
    struct listing listing = {0};
    int result = find_sandboxes(task, call, &listing, error);
    if (result == 0) {
        open_rosters(task, &listing, invocation_operand(call, 0) != NULL);
        result = await_all(task, &listing) ? 0 : STATUS_FAILED;
        print(&listing, invocation_has(call, "json"));
    }
    for (size_t i = 0; i < listing.count; i++)
        roster_close(task, listing.rosters[i]);
    free((void *)listing.rosters);
    free((void *)listing.sandboxes);
    return result;
}

const struct command command_term_list = {
    .name = "ls",
    .operands = "[NAME]",
    .summary = "List the terminals of your sandboxes, or of one, and what each is doing",
    .details = "It wakes nothing: a suspended sandbox's terminals are listed as last seen.\n"
               "Without NAME, it passes over those of a group that no easel has used.",
    .options =
        (const struct command_option[]){
            {.name = "json", .help = "print [{\"sandbox\", \"name\", \"activity\"}]"},
            {0},
        },
    .most_operands = 1,
    .run = run,
};
