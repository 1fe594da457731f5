#include "cli/mount/mounts.h"
#include "cli/output.h"
#include "cli/progress.h"
#include "cli/sandbox/sandbox.h"
#include "client/sandbox/directory.h"
#include "client/sandbox/gate.h"
#include "client/terminals/status_poll.h"
#include "fs/control/control.h"

enum { AT_ONCE = 16 };

struct suspension {
    struct sandbox *sandbox;
    size_t *failures;
};

/* Who waits there is noted first, since it cannot be asked afterwards. */
static int suspend(struct task *task, struct sandbox *sandbox, struct error *error)
{
    status_poll_run(task, sandbox);
    return gate_suspend(task, sandbox, error);
}

static void suspend_one(struct task *task, void *argument)
{
    struct suspension *suspension = argument;
    struct error error;
    const int result = suspend(task, suspension->sandbox, &error);
    if (result < 0 && result != SANDBOX_IS_GONE) {
        output_notice("%s", error.text);
        ++*suspension->failures;
    }
    free(suspension);
}

static size_t report_unlisted(const struct client *client)
{
    size_t failures = 0;
    const struct provider *provider = NULL;
    for (size_t i = 0; (provider = client_provider(client, i)); i++) {
        if (provider_problem(provider) && provider_can(provider, PROVIDER_SUSPEND)) {
            output_notice("%s", provider_problem(provider)->text);
            failures++;
        }
    }
    return failures;
}

static int suspend_all(struct task *task, struct client *client)
{
    directory_refresh(client, 0);
    directory_await(task, client, CLOCK_NEVER);
    size_t failures = report_unlisted(client);
    struct sandbox **all = directory_all(client);
    struct task_group *group = task_group_new(task_loop(task));
    for (size_t i = 0; all[i]; i++) {
        const struct provider *provider = sandbox_provider(all[i]);
        if (!provider_can(provider, PROVIDER_SUSPEND) || provider_problem(provider) ||
            sandbox_is_surely_suspended(all[i]))
            continue;
        const struct suspension suspension = {all[i], &failures};
        task_group_wait(task, group, AT_ONCE - 1, CLOCK_NEVER);
        task_group_spawn(group, suspend_one, mem_copy(&suspension, sizeof(suspension)));
    }
    task_group_wait(task, group, 0, CLOCK_NEVER);
    task_group_close(task, group);
    free(all);
    return failures > 0 ? STATUS_FAILED : 0;
}

static int run(struct task *task, struct invocation *call, struct error *error)
{
    const char *name = invocation_operand(call, 0);
    if (invocation_has(call, "all") == (name != NULL))
        return invocation_misuse(call, error, "give either NAME or --all");
    struct client *client = NULL;
    struct sandbox *sandbox = NULL;
    int result = name ? context_sandbox(task, call, name, &sandbox, error)
                      : context_client(task, call, &client, error);
    if (result < 0)
        return result;
    struct progress *progress =
        progress_start(task_loop(task), "Suspending %s", name ? name : "all");
    mounts_await_sent(task, sandbox);
    result = name ? suspend(task, sandbox, error) : suspend_all(task, client);
    control_refresh(task, name ? sandbox_provider(sandbox) : NULL);
    progress_stop(progress);
    return result;
}

const struct command command_suspend = {
    .name = "suspend",
    .operands = "NAME|--all",
    .summary = "Suspend a sandbox until it is next used",
    .options =
        (const struct command_option[]){{.name = "all", .help = "every sandbox of every provider"},
                                        {0}},
    .most_operands = 1,
    .run = run,
};
