#include "cli/term/roster_set.h"

#include "cli/context.h"
#include "cli/listing.h"
#include "cli/output.h"
#include "client/link/install.h"
#include "client/sandbox/directory.h"
#include "client/sandbox/facts.h"
#include "client/terminals/status_poll.h"

static void note_change(void *context)
{
    struct roster_set *set = context;
    condition_signal(&set->changed);
}

static int find_all(struct task *task, struct invocation *call, struct roster_set *set,
                    struct error *error)
{
    struct client *client = NULL;
    int result = context_client(task, call, &client, error);
    if (result == 0)
        result = listing_refresh(task, client, error);
    if (result == 0)
        set->sandboxes = directory_all(client);
    return result;
}

static int find_sandboxes(struct task *task, struct invocation *call, struct roster_set *set,
                          struct error *error)
{
    const char *name = invocation_operand(call, 0);
    if (!name)
        return find_all(task, call, set, error);
    set->sandboxes = mem_alloc(2, sizeof(struct sandbox *));
    return context_sandbox_for(task, call, CONTEXT_WATCHING, name, &set->sandboxes[0], error);
}

struct question {
    struct roster_set *set;
    size_t index;
    bool named;
    enum roster_set_manner manner;
};

/* Asking installs the guest. Only a group is shared, and there that might be a colleague's. */
static bool may_have_terminals(struct task *task, struct sandbox *sandbox)
{
    return !provider_has(sandbox_provider(sandbox), PROVIDER_IS_SHARED) ||
           facts_are_known(sandbox) || roster_is_known(sandbox) ||
           install_is_present(task, sandbox);
}

static void open_roster(struct task *task, void *argument)
{
    struct question *question = argument;
    struct roster_set *set = question->set;
    struct sandbox *sandbox = set->sandboxes[question->index];
    const bool asks =
        sandbox_state(sandbox) == SANDBOX_RUNNING &&
        (question->manner == ROSTER_SET_THOROUGH || !status_poll_would_disturb(sandbox)) &&
        (question->named || may_have_terminals(task, sandbox));
    set->rosters[question->index] = roster_open(sandbox, asks, note_change, set);
    free(question);
}

static void open_rosters(struct task *task, struct roster_set *set, bool named,
                         enum roster_set_manner manner)
{
    while (set->sandboxes[set->count])
        set->count++;
    set->rosters = mem_alloc(set->count + 1, sizeof(struct roster *));
    struct task_group *openings = task_group_new(task_loop(task));
    for (size_t i = 0; i < set->count; i++)
        task_group_spawn(
            openings, open_roster,
            mem_copy(&(struct question){set, i, named, manner}, sizeof(struct question)));
    task_group_wait(task, openings, 0, CLOCK_NEVER);
    task_group_close(task, openings);
}

/* Returns whether all that were asked have answered. */
static bool await_all(struct task *task, struct roster_set *set)
{
    bool complete = true;
    int64_t start = clock_ms();
    for (size_t i = 0; i < set->count; i++) {
        const struct roster *roster = set->rosters[i];
        int64_t deadline = start + sandbox_settings(set->sandboxes[i])->timeout_ms;
        while (!roster_is_settled(roster) && condition_wait(task, &set->changed, deadline) == 0)
            continue;
        const char *problem = roster_is_settled(roster) ? roster_problem(roster) : "no answer";
        if (*problem)
            output_notice("%s: its terminals are listed as last seen: %s",
                          sandbox_title(set->sandboxes[i]), problem);
        if (roster_is_current(roster))
            status_poll_note(set->sandboxes[i]);
        complete &= !*problem;
    }
    return complete;
}

int roster_set_fetch(struct task *task, struct invocation *call, enum roster_set_manner manner,
                     struct roster_set *set, struct error *error)
{
    const int result = find_sandboxes(task, call, set, error);
    if (result < 0)
        return result;
    open_rosters(task, set, invocation_operand(call, 0) != NULL, manner);
    return await_all(task, set) ? 0 : STATUS_FAILED;
}

void roster_set_close(struct task *task, struct roster_set *set)
{
    for (size_t i = 0; i < set->count; i++)
        roster_close(task, set->rosters[i]);
    free((void *)set->rosters);
    free((void *)set->sandboxes);
}
