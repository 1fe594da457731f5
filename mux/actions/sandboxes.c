/* Commands about sandboxes. Each is done in the background and reports in the bar. */
#include "client/sandbox/directory.h"
#include "client/sandbox/gate.h"
#include "client/sandbox/lifecycle.h"
#include "client/sandbox/provider.h"
#include "mux/actions/actions.h"
#include "mux/dialog/menu.h"
#include "mux/dialog/prompt.h"
#include "mux/state.h"
#include "mux/window.h"

struct job {
    struct mux *mux;
    const char *outcome;
    int (*work)(struct task *task, struct job *job, struct error *error);
    char *name;
    struct sandbox *sandbox;
    struct provider *provider; /* of one that is to be made */
};

static void run_job(struct task *task, void *argument)
{
    struct job *job = argument;
    struct mux *mux = job->mux;
    struct error error;
    if (job->work(task, job, &error) == 0)
        messages_show(mux, "%s is %s", job->name, job->outcome);
    else if (task_is_cancelled(task))
        messages_show(mux, "%s may not be %s yet: `easel ls` tells", job->name, job->outcome);
    else
        messages_show(mux, "%s", error.text);
    if (mux->options.sandboxes_changed)
        mux->options.sandboxes_changed(mux->options.context);
    free(job->name);
    free(job);
}

static int start(struct job job, const char *doing)
{
    job.name = job.name ? job.name : mem_string(sandbox_title(job.sandbox));
    messages_show(job.mux, "%s %s...", doing, job.name);
    task_group_spawn(job.mux->errands, run_job, mem_copy(&job, sizeof(job)));
    return 0;
}

/* NAME, or with -p an id; else the focused pane's. */
static int find(struct mux *mux, const struct action_call *call, struct sandbox **sandbox,
                struct error *error)
{
    if (call->count == 0) {
        *sandbox = mux_pane(mux) ? mux_pane(mux)->sandbox : NULL;
        return *sandbox ? 0 : error_set(error, EINVAL, "name a sandbox");
    }
    if (!call->options['p'])
        return directory_recall(mux->client, call->operands[0], sandbox, error);
    struct provider *provider = NULL;
    int result = client_provider_named(mux->client, call->options['p'], &provider, error);
    if (result == 0 && !(*sandbox = provider_sandbox_by_id(provider, call->operands[0])))
        return error_set(error, ENOENT, "there is no sandbox %s", call->operands[0]);
    return result;
}

static int make(struct task *task, struct job *job, struct error *error)
{
    struct mux *mux = job->mux;
    const struct sandbox_plan plan = {.name = job->name};
    int result = lifecycle_create(task, job->provider, &plan, &job->sandbox, error);
    if (result < 0 || mux->leaving)
        return result;
    /* Keys that the user is typing elsewhere by now must stay there. */
    const struct placement placement = {.in_passing = !mux->menu || mux->prompt};
    const struct pane_request request = {.sandbox = job->sandbox, .opening = TERMINAL_CREATE};
    if (!placement.in_passing)
        menu_close(mux);
    return window_open_pane(mux, &request, &placement, error);
}

static int create_sandbox(struct mux *mux, const struct action_call *call, struct error *error)
{
    if (call->count == 0)
        return error_set(error, EINVAL, "give it a name: create-sandbox NAME[@PROVIDER]");
    struct job job = {.mux = mux, .outcome = "created", .work = make};
    int result = client_provider_for(mux->client, call->operands[0], PROVIDER_CREATE, &job.provider,
                                     &job.name, error);
    return result < 0 ? result : start(job, "creating");
}

static int put_to_sleep(struct task *task, struct job *job, struct error *error)
{
    if (job->mux->options.before_suspend)
        job->mux->options.before_suspend(task, job->sandbox);
    return gate_suspend(task, job->sandbox, error);
}

static int suspend_sandbox(struct mux *mux, const struct action_call *call, struct error *error)
{
    struct job job = {.mux = mux, .outcome = "suspended", .work = put_to_sleep};
    int result = find(mux, call, &job.sandbox, error);
    return result < 0 ? result : start(job, "suspending");
}

static int wake(struct task *task, struct job *job, struct error *error)
{
    const struct access access = {ACCESS_WAKES, "the screen"};
    int result = gate_look(task, job->sandbox, error);
    return result < 0 ? result : gate_pass(task, job->sandbox, &access, error);
}

static int resume_sandbox(struct mux *mux, const struct action_call *call, struct error *error)
{
    struct job job = {.mux = mux, .outcome = "running", .work = wake};
    int result = find(mux, call, &job.sandbox, error);
    return result < 0 ? result : start(job, "resuming");
}

/* Asks, and on yes runs the same command with -y. Takes over the question. */
static int confirm(struct mux *mux, char *question, const char *command,
                   const struct sandbox *sandbox, const char *terminal)
{
    const char *provider = provider_name(sandbox_provider(sandbox));
    prompt_to_confirm(
        mux, question,
        (const char *[]){command, "-yp", provider, "--", sandbox_id(sandbox), terminal, NULL});
    free(question);
    return 0;
}

static int destroy(struct task *task, struct job *job, struct error *error)
{
    int result = lifecycle_delete(task, job->sandbox, error);
    LIST_EACH (pane, &job->mux->panes, struct pane, link) {
        if (result == 0 && pane->sandbox == job->sandbox)
            pane_close(pane, false);
    }
    return result;
}

static int delete_sandbox(struct mux *mux, const struct action_call *call, struct error *error)
{
    struct job job = {.mux = mux, .outcome = "deleted", .work = destroy};
    int result = find(mux, call, &job.sandbox, error);
    if (result < 0)
        return result;
    if (call->options['y'])
        return start(job, "deleting");
    return confirm(mux, mem_format("delete %s and all its files?", sandbox_title(job.sandbox)),
                   "delete-sandbox", job.sandbox, NULL);
}

static int kill_terminal(struct mux *mux, const struct action_call *call, struct error *error)
{
    if (call->count != 2)
        return error_set(error, EINVAL, "name a sandbox and one of its terminals");
    struct pane_request request = {.opening = TERMINAL_ATTACH, .name = call->operands[1]};
    int result = find(mux, call, &request.sandbox, error);
    if (result < 0)
        return result;
    if (!call->options['y'])
        return confirm(mux, mem_format("kill %s:%s?", sandbox_title(request.sandbox), request.name),
                       "kill-terminal", request.sandbox, request.name);
    struct pane *pane = pane_find_named(mux, request.sandbox, request.name);
    if (pane || (result = pane_open(mux, &request, &pane, error)) == 0)
        pane_close(pane, true);
    return result;
}

const struct action sandbox_actions[] = {
    {"create-sandbox", NULL, "", "NAME[@PROVIDER]", "Make a sandbox and open it", 1, ACTION_ANYTIME,
     create_sandbox},
    {"suspend-sandbox", NULL, "p:", "[NAME | -p PROVIDER ID]", "Suspend a sandbox", 1,
     ACTION_ANYTIME, suspend_sandbox},
    {"resume-sandbox", NULL, "p:", "[NAME | -p PROVIDER ID]", "Wake a sandbox", 1, ACTION_ANYTIME,
     resume_sandbox},
    {"delete-sandbox", NULL, "yp:", "[-y] [NAME | -p PROVIDER ID]",
     "Delete a sandbox and all its files", 1, ACTION_ANYTIME, delete_sandbox},
    {"kill-terminal", NULL, "yp:", "[-y] SANDBOX TERM", "End a terminal, shown or not", 2,
     ACTION_ANYTIME, kill_terminal},
    {0},
};
