#include "client/sandbox/trust.h"

#include "cli/sandbox/sandbox.h"
#include "fs/control/control.h"

static int run(struct task *task, struct invocation *call, struct error *error)
{
    struct sandbox *sandbox = NULL;
    int result = context_sandbox(task, call, call->operands.items[0], &sandbox, error);
    if (result == 0)
        result = trust_set(task, sandbox, !invocation_has(call, "undo"), error);
    if (result == 0)
        control_refresh(task, sandbox_provider(sandbox));
    return result;
}

const struct command command_trust = {
    .name = "trust",
    .operands = "NAME",
    .summary = "Let git and outward symlinks work in a sandbox's mount",
    .details =
        "Your git will then run whatever programs the sandbox names in .git/config, and its\n"
        "symlinks may point at your own files.",
    .options =
        (const struct command_option[]){{.name = "undo", .help = "put the guards back"}, {0}},
    .least_operands = 1,
    .most_operands = 1,
    .run = run,
};
