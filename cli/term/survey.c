#include "cli/term/survey.h"

#include "cli/context.h"
#include "cli/output.h"
#include "cli/sandbox/sandbox.h"
#include "client/link/install.h"
#include "client/sandbox/directory.h"
#include "client/sandbox/facts.h"
#include "client/terminals/glance.h"

static void note_change(void *context)
{
    struct survey *survey = context;
    condition_signal(&survey->changed);
}

static int find_all(struct task *task, struct invocation *call, struct survey *survey,
                    struct error *error)
{
    struct client *client = NULL;
    int result = context_client(task, call, &client, error);
    if (result == 0)
        result = ls_refresh(task, client, error);
    if (result == 0)
        survey->sandboxes = directory_all(client);
    return result;
}

static int find_sandboxes(struct task *task, struct invocation *call, struct survey *survey,
                          struct error *error)
{
    const char *name = invocation_operand(call, 0);
    if (!name)
        return find_all(task, call, survey, error);
    survey->sandboxes = mem_alloc(2, sizeof(struct sandbox *));
    return context_sandbox_for(task, call, CONTEXT_WATCHING, name, &survey->sandboxes[0], error);
}

struct question {
    struct survey *survey;
    size_t index;
    bool named;
    enum survey_manner manner;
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
    struct survey *survey = question->survey;
    struct sandbox *sandbox = survey->sandboxes[question->index];
    const bool asks = sandbox_state(sandbox) == SANDBOX_RUNNING &&
                      (question->manner == SURVEY_THOROUGH || !glance_would_disturb(sandbox)) &&
                      (question->named || may_have_terminals(task, sandbox));
    survey->rosters[question->index] = roster_open(sandbox, asks, note_change, survey);
    free(question);
}

static void open_rosters(struct task *task, struct survey *survey, bool named,
                         enum survey_manner manner)
{
    while (survey->sandboxes[survey->count])
        survey->count++;
    survey->rosters = mem_alloc(survey->count + 1, sizeof(struct roster *));
    struct task_group *openings = task_group_new(task_loop(task));
    for (size_t i = 0; i < survey->count; i++)
        task_group_spawn(
            openings, open_roster,
            mem_copy(&(struct question){survey, i, named, manner}, sizeof(struct question)));
    task_group_wait(task, openings, 0, CLOCK_NEVER);
    task_group_close(task, openings);
}

/* Returns whether all that were asked have answered. */
static bool await_all(struct task *task, struct survey *survey)
{
    bool complete = true;
    int64_t start = clock_ms();
    for (size_t i = 0; i < survey->count; i++) {
        const struct roster *roster = survey->rosters[i];
        int64_t deadline = start + sandbox_settings(survey->sandboxes[i])->timeout_ms;
        while (!roster_is_settled(roster) && condition_wait(task, &survey->changed, deadline) == 0)
            continue;
        const char *problem = roster_is_settled(roster) ? roster_problem(roster) : "no answer";
        if (*problem)
            output_notice("%s: its terminals are listed as last seen: %s",
                          sandbox_title(survey->sandboxes[i]), problem);
        if (roster_is_current(roster))
            glance_note(survey->sandboxes[i]);
        complete &= !*problem;
    }
    return complete;
}

int survey_take(struct task *task, struct invocation *call, enum survey_manner manner,
                struct survey *survey, struct error *error)
{
    const int result = find_sandboxes(task, call, survey, error);
    if (result < 0)
        return result;
    open_rosters(task, survey, invocation_operand(call, 0) != NULL, manner);
    return await_all(task, survey) ? 0 : STATUS_FAILED;
}

void survey_close(struct task *task, struct survey *survey)
{
    for (size_t i = 0; i < survey->count; i++)
        roster_close(task, survey->rosters[i]);
    free((void *)survey->rosters);
    free((void *)survey->sandboxes);
}
