#include "cli/setup/start.h"

#include "cli/listing.h"
#include "cli/mount/mounts.h"
#include "cli/output.h"
#include "cli/sandbox/provision/provision.h"
#include "cli/sandbox/sandbox.h"
#include "cli/screen/attach.h"
#include "client/sandbox/directory.h"
#include "core/task/interrupt.h"
#include "fs/control/control.h"
#include "mux/mux.h"

#define FIRST_NAME "canvas"

/* A local one costs nothing, so it is preferred. NULL if no provider that answered can make one. */
static struct provider *home_for_first(const struct client *client)
{
    struct provider *chosen = NULL;
    struct provider *provider = NULL;
    for (size_t i = 0; (provider = client_provider(client, i)); i++) {
        if (!provider_can(provider, PROVIDER_CREATE) || !provider_is_listed(provider))
            continue;
        if (provider_has(provider, PROVIDER_IS_HERE))
            return provider;
        chosen = chosen ? chosen : provider;
    }
    return chosen;
}

static int make_first(struct task *task, struct client *client, struct error *error)
{
    struct sandbox **all = directory_all(client);
    struct provider *provider = all[0] ? NULL : home_for_first(client);
    free(all);
    if (!provider)
        return 0;
    output_notice("making a first sandbox, " FIRST_NAME ", in provider %s",
                  provider_name(provider));
    struct sandbox *sandbox = NULL;
    struct task_group *interrupt = interrupt_cancels(task);
    const int result =
        new_create(task, provider, &(struct sandbox_plan){.name = FIRST_NAME}, &sandbox, error);
    if (result == 0)
        provision_identity(task, sandbox);
    task_group_close(task, interrupt);
    control_refresh(task, provider);
    return result == -EEXIST ? 0 : result; /* another easel was quicker */
}

int start_run(struct task *task, struct invocation *call, struct error *error)
{
    struct client *client = NULL;
    int result = context_client(task, call, &client, error);
    if (result == 0)
        result = mux_check_settings(client_settings(client), error);
    if (result == 0 && client_settings(client)->mount_fault.code)
        result = error_from(error, &client_settings(client)->mount_fault);
    if (result == 0)
        result = mux_check_terminal(error);
    if (result == 0)
        result = listing_refresh(task, client, error);
    if (result == 0)
        result = make_first(task, client, error);
    if (result == 0)
        result = mounts_ensure_default(task, call, error);
    return result < 0 ? result : attach_run(task, call, "~/easel", error);
}
