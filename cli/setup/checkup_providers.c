#include "cli/setup/checkup.h"

#include "client/link/link.h"
#include "client/sandbox/directory.h"
#include "client/sandbox/gate.h"

static int check_login(struct task *task, struct checkup *checkup, struct provider *provider)
{
    char *subject = mem_format("%s: token", provider_name(provider));
    char *finding = NULL;
    struct error error;
    const int result = provider_check_login(task, provider, &finding, &error);
    if (result < 0 || finding)
        checkup_note(checkup, subject, result, &error, "%s", finding ? finding : "");
    free(finding);
    free(subject);
    return result;
}

static void check_listing(struct task *task, struct checkup *checkup, struct provider *provider)
{
    while (provider_is_refreshing(provider) &&
           condition_wait(task, client_changed(provider_client(provider)), CLOCK_NEVER) == 0)
        continue;
    size_t count = 0;
    while (provider_sandbox(provider, count))
        count++;
    const struct error *problem = provider_problem(provider);
    char *subject = mem_format("%s: service", provider_name(provider));
    const bool has_roles = !provider_has(provider, PROVIDER_IS_HERE);
    checkup_note(checkup, subject, problem ? problem->code : 0, problem,
                 "reachable%s: %zu sandbox%s", has_roles ? ", and the role allows listing" : "",
                 count, count == 1 ? "" : "es");
    free(subject);
}

void checkup_providers(struct task *task, struct checkup *checkup, struct client *client)
{
    directory_refresh(client, 0);
    struct provider *provider = NULL;
    for (size_t i = 0; (provider = client_provider(client, i)); i++) {
        if (provider_has(provider, PROVIDER_IS_SINGLE) &&
            provider_refresh(task, provider, NULL) == 0)
            checkup_sandbox(task, checkup, provider_sandbox(provider, 0));
        else if (check_login(task, checkup, provider) == 0)
            check_listing(task, checkup, provider);
        checkup_warn(provider_name(provider), provider_advice(provider));
    }
}

void checkup_sandbox(struct task *task, struct checkup *checkup, struct sandbox *sandbox)
{
    const struct access quiet = {.intent = ACCESS_QUIET};
    const bool uses_guest = sandbox_settings(sandbox)->guest;
    struct error error;
    const int result = uses_guest ? link_await(task, link_of(sandbox), &quiet, &error)
                                  : gate_pass(task, sandbox, &quiet, &error);
    char *subject = mem_format("%s: guest", sandbox_title(sandbox));
    if (result == SANDBOX_IS_ASLEEP)
        checkup_note(checkup, subject, 0, NULL, "not tried, since the sandbox is asleep");
    else
        checkup_note(checkup, subject, result, &error, uses_guest ? "it runs" : "off");
    free(subject);
}
