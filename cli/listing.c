#include "cli/listing.h"

#include "cli/output.h"
#include "cli/progress.h"
#include "client/sandbox/directory.h"
#include "mux/mux.h"

enum { GRACE_MS = 4000 };

static bool any_answered(const struct client *client)
{
    const struct provider *provider = NULL;
    for (size_t i = 0; (provider = client_provider(client, i)); i++) {
        if (provider_is_listed(provider))
            return true;
    }
    return false;
}

static void remark_on(const struct settings *settings)
{
    struct error fault;
    if (settings->remark)
        output_notice("%s", settings->remark);
    if (settings->hidden)
        output_notice("%s", settings->hidden);
    if (settings->mount_fault.code)
        output_notice("%s", settings->mount_fault.text);
    if (mux_check_settings(settings, &fault) < 0)
        output_notice("%s", fault.text);
}

int listing_refresh(struct task *task, struct client *client, struct error *error)
{
    struct progress *progress = progress_start(task_loop(task), "Listing sandboxes");
    directory_refresh(client, 0);
    while (!any_answered(client) && directory_is_refreshing(client) &&
           condition_wait(task, client_changed(client), CLOCK_NEVER) == 0)
        continue;
    directory_await(task, client, clock_ms() + GRACE_MS);
    progress_stop(progress);
    remark_on(client_settings(client));

    const struct provider *provider = NULL;
    for (size_t i = 0; (provider = client_provider(client, i)); i++) {
        const struct error *problem = provider_problem(provider);
        if (provider_is_refreshing(provider))
            output_notice("provider %s has not answered yet: 'easel ls %s' waits for it",
                          provider_name(provider), provider_name(provider));
        else if (problem && !any_answered(client) && !client_provider(client, i + 1))
            return error_from(error, problem);
        else if (problem)
            output_notice("%s", problem->text);
    }
    return 0;
}
