#include "client/link/forward.h"

#include "cli/context.h"
#include "cli/output.h"
#include "cli/run/forwarders.h"
#include "client/terminals/roster.h"
#include "core/base/units.h"
#include "core/task/interrupt.h"

#include <stdio.h>
#include <string.h>

enum { PORTS_MAX = 256 };

struct route {
    int64_t local;
    int64_t remote;
    struct forward *forward;
};

struct routes {
    struct route items[PORTS_MAX];
    size_t count;
};

static bool parse_route(const char *typed, struct route *route)
{
    const char *colon = strchr(typed, ':');
    char *first = mem_copy(typed, colon ? (size_t)(colon - typed) : strlen(typed));
    const bool is_valid =
        units_parse_count(first, 0, UINT16_MAX, &route->local, NULL) == 0 &&
        units_parse_count(colon ? colon + 1 : typed, 1, UINT16_MAX, &route->remote, NULL) == 0;
    free(first);
    return is_valid;
}

static int parse_routes(struct invocation *call, struct routes *routes, struct error *error)
{
    for (const char *typed = NULL; (typed = invocation_operand(call, routes->count + 1));) {
        if (!parse_route(typed, &routes->items[routes->count++]))
            return invocation_misuse(
                call, error, "'%s' is not [LOCAL:]PORT: give ports up to 65535, as in 8080:3000",
                typed);
    }
    return routes->count > 0 ? 0 : invocation_misuse(call, error, "give a port, or --stop");
}

static int serve(struct task *task, const struct routes *routes, struct sandbox *sandbox,
                 bool in_background, struct error *error)
{
    struct task_group *stopping = interrupt_cancels(task);
    for (size_t i = 0; i < routes->count; i++) {
        const struct route *route = &routes->items[i];
        const bool is_last = i + 1 == routes->count;
        output_line("127.0.0.1:%u leads to port %d of %s%s", forward_local_port(route->forward),
                    (int)route->remote, sandbox_title(sandbox),
                    is_last && !in_background ? "; Ctrl-C ends it" : "");
    }
    fflush(stdout);
    if (in_background)
        output_notice("`easel forward %s --stop` ends it", sandbox_title(sandbox));
    int result = in_background ? forwarders_detach(sandbox, error) : 0;
    /* This process may be the one that suspends the sandbox, so it notes who waits there. */
    struct roster *roster =
        roster_is_known(sandbox) ? roster_open(sandbox, false, NULL, NULL) : NULL;
    if (result == 0)
        result = forward_await_failure(task, routes->items[0].forward, error);
    roster_close(task, roster);
    task_group_close(task, stopping);
    return result == -ECANCELED ? 0 : result;
}

static int forward_all(struct task *task, struct invocation *call, bool in_background,
                       struct error *error)
{
    struct routes routes = {0};
    struct sandbox *sandbox = NULL;
    int result = parse_routes(call, &routes, error);
    if (result == 0)
        result = context_sandbox_for(task, call, CONTEXT_WATCHING, invocation_operand(call, 0),
                                     &sandbox, error);
    for (size_t i = 0; result == 0 && i < routes.count; i++) {
        struct route *route = &routes.items[i];
        result = forward_start(task, sandbox, (uint16_t)route->local, (uint16_t)route->remote,
                               &route->forward, error);
    }
    if (result == 0)
        result = serve(task, &routes, sandbox, in_background, error);
    for (size_t i = 0; i < routes.count; i++)
        forward_stop(task, routes.items[i].forward);
    return result;
}

static int stop(struct task *task, struct invocation *call, struct error *error)
{
    if (call->operands.count > 1 || invocation_has(call, "background"))
        return invocation_misuse(call, error, "--stop ends all of a sandbox's: give only its name");
    const char *name = invocation_operand(call, 0);
    struct sandbox *sandbox = NULL;
    size_t count = 0;
    int result = context_recall_sandbox(task, call, name, &sandbox, error);
    if (result == 0)
        result = forwarders_stop(task, sandbox, &count, error);
    if (result == 0 && count == 0)
        output_notice("nothing is forwarded to %s in the background", sandbox_title(sandbox));
    return result;
}

static int run(struct task *task, struct invocation *call, struct error *error)
{
    if (invocation_has(call, "stop"))
        return stop(task, call, error);
    if (!invocation_has(call, "background"))
        return forward_all(task, call, false, error);
    const int result = parse_routes(call, &(struct routes){0}, error);
    return result < 0 ? result : forwarders_start(task, &call->operands, error);
}

static int run_in_background(struct task *task, struct invocation *call, struct error *error)
{
    forwarders_enter();
    return forward_all(task, call, true, error);
}

const struct command command_forward = {
    .name = "forward",
    .operands = "NAME [LOCAL:]PORT...",
    .summary = "Reach a sandbox's ports on this machine's loopback",
    .details = "LOCAL is PORT unless given; 0 picks a free one. A connection wakes the sandbox.",
    .options =
        (const struct command_option[]){
            {.name = "background", .help = "return once the ports are open, and go on forwarding"},
            {.name = "stop", .help = "end the sandbox's forwarding in the background"},
            {0},
        },
    .least_operands = 1,
    .most_operands = 1 + PORTS_MAX,
    .run = run,
};

const struct command command_forward_in_background = {
    .name = FORWARDERS_COMMAND,
    .least_operands = 2,
    .most_operands = 1 + PORTS_MAX,
    .hidden = true,
    .run = run_in_background,
};
