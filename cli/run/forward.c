#include "client/link/forward.h"

#include "cli/context.h"
#include "cli/output.h"
#include "core/base/units.h"
#include "core/task/interrupt.h"

#include <stdio.h>
#include <string.h>

static int parse_ports(struct invocation *call, int64_t *local, int64_t *remote,
                       struct error *error)
{
    const char *typed = invocation_operand(call, 1);
    const char *colon = strchr(typed, ':');
    char *first = mem_copy(typed, colon ? (size_t)(colon - typed) : strlen(typed));
    const bool is_valid =
        units_parse_count(first, 0, UINT16_MAX, local, NULL) == 0 &&
        units_parse_count(colon ? colon + 1 : typed, 1, UINT16_MAX, remote, NULL) == 0;
    free(first);
    if (is_valid)
        return 0;
    return invocation_misuse(
        call, error, "'%s' is not [LOCAL:]PORT: give ports up to 65535, as in 8080:3000", typed);
}

static int serve(struct task *task, struct forward *forward, const struct sandbox *sandbox,
                 int64_t port, struct error *error)
{
    struct task_group *stopping = interrupt_cancels(task);
    output_line("127.0.0.1:%u leads to port %d of %s; Ctrl-C ends it", forward_local_port(forward),
                (int)port, sandbox_title(sandbox));
    fflush(stdout);
    const int result = forward_await_failure(task, forward, error);
    task_group_close(task, stopping);
    return result == -ECANCELED ? 0 : result;
}

static int run_forward(struct task *task, struct invocation *call, struct error *error)
{
    int64_t local = 0;
    int64_t remote = 0;
    struct sandbox *sandbox = NULL;
    struct forward *forward = NULL;
    int result = parse_ports(call, &local, &remote, error);
    if (result == 0)
        result = context_sandbox(task, call, invocation_operand(call, 0), &sandbox, error);
    if (result == 0)
        result = forward_start(task, sandbox, (uint16_t)local, (uint16_t)remote, &forward, error);
    if (result == 0)
        result = serve(task, forward, sandbox, remote, error);
    forward_stop(task, forward);
    return result;
}

const struct command command_forward = {
    .name = "forward",
    .operands = "NAME [LOCAL:]PORT",
    .summary = "Reach a sandbox's port on this machine's loopback",
    .details = "LOCAL is PORT unless given; 0 picks a free one. A connection wakes the sandbox.",
    .least_operands = 2,
    .most_operands = 2,
    .run = run_forward,
};
