#include "cli/term/target.h"
#include "cli/term/term.h"

/* One that is gone without having been found is a failure, which target_await explains. */
static bool has_ended(const struct target *target)
{
    return terminal_was_killed(target->terminal) ||
           (terminal_state(target->terminal) == TERMINAL_GONE &&
            target->found != TERMINAL_CONNECTING);
}

static int run(struct task *task, struct invocation *call, struct error *error)
{
    struct target target = {0};
    int result = target_attach_eagerly(task, call, &target, error);
    if (result == 0)
        terminal_kill(target.terminal);
    while (result == 0 && !has_ended(&target))
        result = target_await(task, &target, error);
    target_close(task, &target);
    return result;
}

const struct command command_term_kill = {
    .name = "kill",
    .operands = "NAME:TERM",
    .summary = "End a terminal's program and forget its screen",
    .details = "The program is hung up on, and killed if it still runs a second later.",
    .least_operands = 1,
    .most_operands = 1,
    .run = run,
};
