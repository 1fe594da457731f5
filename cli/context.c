#include "cli/context.h"

#include "cli/output.h"
#include "cli/progress.h"
#include "client/link/share/ask.h"
#include "client/sandbox/directory.h"

static void to_standard_error(void *context, const char *line)
{
    (void)context;
    output_notice("%s", line);
}

int context_client(struct task *task, struct invocation *call, struct client **client,
                   struct error *error)
{
    if (!call->client) {
        const int result = client_open(task_loop(task), &call->client, error);
        if (result < 0)
            return result;
        client_on_notice(call->client, to_standard_error, NULL);
        if (invocation_has(call, "verbose"))
            client_on_log(call->client, to_standard_error, NULL);
    }
    *client = call->client;
    return 0;
}

int context_sandbox_for(struct task *task, struct invocation *call, enum context_purpose purpose,
                        const char *name, struct sandbox **sandbox, struct error *error)
{
    struct client *client = NULL;
    int result = context_client(task, call, &client, error);
    if (result < 0)
        return result;
    struct progress *progress = progress_start(task_loop(task), "Looking for %s", name);
    result = purpose == CONTEXT_MANAGING
                 ? directory_find(task, client, name, sandbox, error)
                 : share_find(task, client, name, purpose == CONTEXT_USING, sandbox, error);
    progress_stop(progress);
    return result;
}

int context_sandbox(struct task *task, struct invocation *call, const char *name,
                    struct sandbox **sandbox, struct error *error)
{
    return context_sandbox_for(task, call, CONTEXT_MANAGING, name, sandbox, error);
}

int context_recall_sandbox(struct task *task, struct invocation *call, const char *name,
                           struct sandbox **sandbox, struct error *error)
{
    struct client *client = NULL;
    const int result = context_client(task, call, &client, error);
    if (result < 0 || directory_recall(client, name, sandbox, NULL) == 0)
        return result;
    return context_sandbox(task, call, name, sandbox, error);
}
