#include "cli/context.h"
#include "client/link/share/message.h"
#include "client/link/share/server.h"
#include "core/task/interrupt.h"

static int run(struct task *task, struct invocation *call, struct error *error)
{
    struct client *client = NULL;
    struct provider *provider = NULL;
    struct share_server *server = NULL;
    int result = client_open(task_loop(task), &client, error);
    if (result == 0)
        result = client_provider_named(client, invocation_operand(call, 0), &provider, error);
    if (result == 0)
        result = share_server_open(provider, invocation_operand(call, 1), &server, error);
    if (result == 0) {
        struct task_group *interrupt = interrupt_cancels(task);
        share_server_run(task, server);
        task_group_close(task, interrupt);
    }
    client_close(task, client);
    share_server_free(server);
    return result;
}

const struct command command_share_links = {
    .name = SHARE_COMMAND,
    .least_operands = 2,
    .most_operands = 2,
    .hidden = true,
    .run = run,
};
