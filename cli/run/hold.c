#include "client/sandbox/hold.h"
#include "cli/context.h"
#include "cli/output.h"

static void say_until(const struct sandbox *sandbox, int64_t milliseconds)
{
    if (milliseconds > 0)
        output_line("%s stays awake until %s at least", sandbox_title(sandbox),
                    clock_local(clock_wall_ms() + milliseconds, CLOCK_DATE_MINUTES).text);
    else
        output_line("%s is no longer held", sandbox_title(sandbox));
}

static int run_hold(struct task *task, struct invocation *call, struct error *error)
{
    if (!invocation_has(call, "for"))
        return invocation_misuse(call, error, "say for how long, as in --for 8h");
    int64_t milliseconds = 0;
    struct sandbox *sandbox = NULL;
    int result = invocation_duration(call, "for", &milliseconds, error);
    if (result == 0)
        result = context_sandbox(task, call, invocation_operand(call, 0), &sandbox, error);
    if (result == 0)
        result = hold_set(task, sandbox, &milliseconds, error);
    if (result == 0)
        say_until(sandbox, milliseconds);
    return result;
}

const struct command command_hold = {
    .name = "hold",
    .operands = "NAME --for DURATION",
    .summary = "Keep a sandbox awake, even with this machine off",
    .details = "Its own idle interval comes back at the first contact after the hold has ended.",
    .options =
        (const struct command_option[]){
            {"for", "DURATION", "how long, such as 30m or 8h; 0 ends a hold", 0},
            {0},
        },
    .least_operands = 1,
    .most_operands = 1,
    .run = run_hold,
};
