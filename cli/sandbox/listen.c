#include "cli/context.h"
#include "cli/output.h"
#include "client/providers/listen/listener.h"
#include "core/task/interrupt.h"

#include <stdio.h>

static void print_instructions(const struct listener *listener, const char *code)
{
    char *url = listener_url(listener);
    output_line("Listening on %s. In the sandbox, run 'easel-gateway dial URL --pair'.", url);
    free(url);
    output_line("Pairing code: %s", code);
    output_line("The code works once. A gateway that is paired already needs none.");
    fflush(stdout);
}

static int run(struct task *task, struct invocation *call, struct error *error)
{
    struct client *client = NULL;
    struct provider *provider = NULL;
    struct listener *listener = NULL;
    char code[PAIRING_CODE_SIZE];
    struct task_group *interrupt = interrupt_cancels(task);
    int result = context_client(task, call, &client, error);
    if (result == 0)
        result = client_provider_named(client, call->operands.items[0], &provider, error);
    if (result == 0)
        result = listener_open(task, provider, code, &listener, error);
    if (result == 0) {
        print_instructions(listener, code);
        task_sleep_until(task, CLOCK_NEVER);
    }
    listener_close(task, listener);
    task_group_close(task, interrupt);
    return result;
}

const struct command command_listen = {
    .name = "listen",
    .operands = "PROVIDER",
    .summary = "Accept the gateway of a sandbox that dials in",
    .details = "PROVIDER has the type listen. Its sandbox can be used while this runs.",
    .least_operands = 1,
    .most_operands = 1,
    .run = run,
};
