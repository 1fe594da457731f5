#include "cli/mount/mounts.h"
#include "cli/output.h"
#include "cli/progress.h"
#include "cli/sandbox/sandbox.h"
#include "core/base/text.h"
#include "core/task/interrupt.h"
#include "fs/control/control.h"

#include <string.h>

/* NEW may name its provider, which can only be the parent's. */
static int read_name(struct invocation *call, const struct sandbox *parent, char **name,
                     struct error *error)
{
    const char *typed = call->operands.items[1];
    const char *provider = provider_name(sandbox_provider(parent));
    const char *at = strrchr(typed, '@');
    *name = mem_copy(typed, at ? (size_t)(at - typed) : strlen(typed));
    if (at && !text_equals(at + 1, provider))
        return invocation_misuse(call, error, "a fork stays in its parent's provider, %s",
                                 provider);
    const int result = lifecycle_check_name(*name, error);
    call->wrong_usage = result < 0;
    return result;
}

static int make(struct task *task, struct sandbox *parent, const char *name, struct sandbox **fork,
                struct error *error)
{
    struct task_group *interrupt = interrupt_cancels(task);
    struct progress *progress =
        progress_start(task_loop(task), "Forking %s", sandbox_title(parent));
    mounts_await_sent(task, parent);
    if (mounts_count_pending(task, parent) > 0)
        output_notice("some of your saves have not reached %s, so the fork will lack them",
                      sandbox_title(parent));
    const int result = lifecycle_fork(task, parent, name, fork, error);
    progress_stop(progress);
    task_group_close(task, interrupt);
    control_refresh(task, sandbox_provider(parent));
    return result;
}

static int run(struct task *task, struct invocation *call, struct error *error)
{
    struct sandbox *parent = NULL;
    struct sandbox *fork = NULL;
    char *name = NULL;
    int result = context_sandbox(task, call, call->operands.items[0], &parent, error);
    if (result == 0)
        result = read_name(call, parent, &name, error);
    if (result == 0)
        result = make(task, parent, name, &fork, error);
    if (result == 0 && invocation_has(call, "json"))
        output_json(ls_entry(fork));
    else if (result == 0)
        output_line("%s is running", sandbox_title(fork));
    free(name);
    return result;
}

const struct command command_fork = {
    .name = "fork",
    .operands = "NAME NEW",
    .summary = "Make a copy of a sandbox",
    .details = "The copy has its files, home, installed tools and declared egress, but not its\n"
               "programs, terminals or trust.",
    .options =
        (const struct command_option[]){
            {.name = "json", .help = "print its entry of 'easel ls --json'"}, {0}},
    .least_operands = 2,
    .most_operands = 2,
    .run = run,
};
