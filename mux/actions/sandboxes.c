/* Commands about sandboxes. Each is done in the background and reports in the bar. */
#include "client/sandbox/allow.h"
#include "client/sandbox/directory.h"
#include "client/sandbox/gate.h"
#include "client/sandbox/lifecycle.h"
#include "client/sandbox/provider.h"
#include "mux/actions/actions.h"
#include "mux/layout/window.h"
#include "mux/modes/menu.h"
#include "mux/modes/mode.h"
#include "mux/modes/prompt.h"

#include <string.h>

struct job {
    struct ui *ui;
    const char *outcome;
    int (*work)(struct task *task, struct job *job, struct error *error);
    char *name;
    struct sandbox *sandbox;
    struct provider *provider; /* of one that is to be made */
};

static void run_job(struct task *task, void *argument)
{
    struct job *job = argument;
    struct ui *ui = job->ui;
    struct error error;
    if (job->work(task, job, &error) == 0)
        messages_show(ui->display, "%s is %s", job->name, job->outcome);
    else if (task_is_cancelled(task))
        messages_show(ui->display, "%s may not be %s yet: `easel ls` tells", job->name,
                      job->outcome);
    else
        messages_show(ui->display, "%s", error.text);
    if (ui->options->sandboxes_changed)
        ui->options->sandboxes_changed(ui->options->context);
    free(job->name);
    free(job);
}

static int start(struct job job, const char *doing)
{
    job.name = job.name ? job.name : mem_string(sandbox_title(job.sandbox));
    messages_show(job.ui->display, "%s %s...", doing, job.name);
    task_group_spawn(job.ui->display->launches, run_job, mem_copy(&job, sizeof(job)));
    return 0;
}

/* NAME, or with -p an id; else the focused pane's. */
static int find(struct ui *ui, const struct action_call *call, struct sandbox **sandbox,
                struct error *error)
{
    if (call->count == 0) {
        *sandbox = layout_pane(ui->layout) ? layout_pane(ui->layout)->sandbox : NULL;
        return *sandbox ? 0 : error_set(error, EINVAL, "name a sandbox");
    }
    if (!call->options['p'])
        return directory_recall(ui->layout->client, call->operands[0], sandbox, error);
    struct provider *provider = NULL;
    int result = client_provider_named(ui->layout->client, call->options['p'], &provider, error);
    if (result == 0 && !(*sandbox = provider_sandbox_by_id(provider, call->operands[0])))
        return error_set(error, ENOENT, "there is no sandbox %s", call->operands[0]);
    return result;
}

static int make(struct task *task, struct job *job, struct error *error)
{
    struct ui *ui = job->ui;
    const struct sandbox_plan plan = {.name = job->name};
    int result = lifecycle_create(task, job->provider, &plan, &job->sandbox, error);
    if (result < 0 || ui->display->course == DISPLAY_LEAVING)
        return result;
    /* Keys that the user is typing elsewhere by now must stay there. */
    const struct placement placement = {.keeps_focus =
                                            !ui->layout->covered || mode_at(ui, MODE_IN_BAR, NULL)};
    const struct pane_request request = {.sandbox = job->sandbox, .opening = TERMINAL_CREATE};
    if (!placement.keeps_focus)
        menu_close(ui);
    return window_open_pane(ui->layout, &request, &placement, error);
}

static int create_sandbox(struct ui *ui, const struct action_call *call, struct error *error)
{
    if (call->count == 0)
        return error_set(error, EINVAL, "give it a name: create-sandbox NAME[@PROVIDER]");
    struct job job = {.ui = ui, .outcome = "created", .work = make};
    int result = client_provider_for(ui->layout->client, call->operands[0], PROVIDER_CREATE,
                                     &job.provider, &job.name, error);
    return result < 0 ? result : start(job, "creating");
}

static int put_to_sleep(struct task *task, struct job *job, struct error *error)
{
    job->ui->options->await_saves(task, job->sandbox);
    return gate_suspend(task, job->sandbox, error);
}

static int suspend_sandbox(struct ui *ui, const struct action_call *call, struct error *error)
{
    struct job job = {.ui = ui, .outcome = "suspended", .work = put_to_sleep};
    int result = find(ui, call, &job.sandbox, error);
    return result < 0 ? result : start(job, "suspending");
}

static int wake(struct task *task, struct job *job, struct error *error)
{
    const struct access access = {ACCESS_WAKES, "the screen"};
    int result = gate_look(task, job->sandbox, error);
    return result < 0 ? result : gate_pass(task, job->sandbox, &access, error);
}

static int resume_sandbox(struct ui *ui, const struct action_call *call, struct error *error)
{
    struct job job = {.ui = ui, .outcome = "running", .work = wake};
    int result = find(ui, call, &job.sandbox, error);
    return result < 0 ? result : start(job, "resuming");
}

/* Asks, and on yes runs the same command with -y. Takes over the question. */
static int confirm(struct ui *ui, char *question, const char *command,
                   const struct sandbox *sandbox, const char *terminal)
{
    const char *provider = provider_name(sandbox_provider(sandbox));
    prompt_to_confirm(
        ui, question,
        (const char *[]){command, "-yp", provider, "--", sandbox_id(sandbox), terminal, NULL});
    free(question);
    return 0;
}

static int destroy(struct task *task, struct job *job, struct error *error)
{
    int result = lifecycle_delete(task, job->sandbox, error);
    LIST_EACH (pane, &job->ui->layout->panes, struct pane, link) {
        if (result == 0 && pane->sandbox == job->sandbox)
            pane_close(pane, false);
    }
    return result;
}

static int delete_sandbox(struct ui *ui, const struct action_call *call, struct error *error)
{
    struct job job = {.ui = ui, .outcome = "deleted", .work = destroy};
    int result = find(ui, call, &job.sandbox, error);
    if (result < 0)
        return result;
    if (call->options['y'])
        return start(job, "deleting");
    return confirm(ui, mem_format("delete %s and all its files?", sandbox_title(job.sandbox)),
                   "delete-sandbox", job.sandbox, NULL);
}

static int kill_terminal(struct ui *ui, const struct action_call *call, struct error *error)
{
    if (call->count != 2)
        return error_set(error, EINVAL, "name a sandbox and one of its terminals");
    struct pane_request request = {.opening = TERMINAL_ATTACH, .name = call->operands[1]};
    int result = find(ui, call, &request.sandbox, error);
    if (result < 0)
        return result;
    if (!call->options['y'])
        return confirm(ui, mem_format("kill %s:%s?", sandbox_title(request.sandbox), request.name),
                       "kill-terminal", request.sandbox, request.name);
    struct pane *pane = pane_find_named(ui->layout, request.sandbox, request.name);
    if (pane || (result = pane_open(ui->layout, &request, &pane, error)) == 0)
        pane_close(pane, true);
    return result;
}

static int let_through(struct task *task, struct job *job, struct error *error)
{
    bool was_open = false;
    return allow_host(task, job->sandbox, job->name, &was_open, error);
}

/* The end of a name says whose it is, so the question must fit whole. */
static int ask_about_host(struct ui *ui, struct error *error)
{
    enum { ANSWER_COLUMNS = 10 };
    struct source *source = refusals_next(ui->layout);
    if (!source)
        return error_set(error, ENOENT, "no host has been refused lately");
    char *host = mem_string(source->refusals.hosts.items[0]);
    char *question = mem_format("let %s reach %s?", sandbox_title(source->sandbox), host);
    refusals_note_asked(&source->refusals, host);
    const bool fits = (int)strlen(question) + ANSWER_COLUMNS <= ui->tty->columns;
    if (fits)
        confirm(ui, question, "allow-host", source->sandbox, host);
    else
        free(question);
    free(host);
    return fits ? 0 : error_set(error, E2BIG, "that name is too long to show: see `easel egress`");
}

static int allow_refused(struct ui *ui, const struct action_call *call, struct error *error)
{
    if (call->count == 0)
        return ask_about_host(ui, error);
    if (call->count != 2)
        return error_set(error, EINVAL, "name a sandbox and a host");
    struct job job = {.ui = ui, .outcome = "allowed", .work = let_through};
    const int result = find(ui, call, &job.sandbox, error);
    if (result < 0)
        return result;
    job.name = mem_string(call->operands[1]);
    return start(job, "allowing");
}

const struct action sandbox_actions[] = {
    {"allow-host", NULL, "yp:", "[SANDBOX HOST]", "Allow the refused host that the bar names", 2,
     ACTION_ANYTIME, allow_refused},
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
