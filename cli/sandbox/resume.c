#include "cli/progress.h"
#include "cli/sandbox/sandbox.h"
#include "client/link/link.h"
#include "client/sandbox/gate.h"
#include "fs/control/control.h"

static int run(struct task *task, struct invocation *call, struct error *error)
{
    struct sandbox *sandbox = NULL;
    int result = context_sandbox(task, call, call->operands.items[0], &sandbox, error);
    if (result < 0)
        return result;
    struct progress *progress =
        progress_start(task_loop(task), "Waking %s", sandbox_title(sandbox));
    const struct access access = {ACCESS_WAKES, call->title};
    result = provider_can(sandbox_provider(sandbox), PROVIDER_SUSPEND)
                 ? gate_pass(task, sandbox, &access, error)
                 : link_await(task, link_of(sandbox), &access, error);
    control_refresh(task, sandbox_provider(sandbox));
    progress_stop(progress);
    return result;
}

const struct command command_resume = {
    .name = "resume",
    .operands = "NAME",
    .summary = "Wake a sandbox",
    .least_operands = 1,
    .most_operands = 1,
    .run = run,
};
