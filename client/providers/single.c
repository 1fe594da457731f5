#include "client/providers/single.h"

static void describe(const struct provider *provider, struct report *report)
{
    const bool is_up = kind_of(provider_settings(provider)->type)->is_up(provider);
    report_name(report, provider_name(provider), is_up ? SANDBOX_RUNNING : SANDBOX_UNKNOWN);
}

int single_list(struct task *task, struct provider *provider, struct reports *reports,
                struct error *error)
{
    (void)task, (void)error;
    describe(provider, reports_add(reports));
    return 0;
}

int single_look(struct task *task, struct sandbox *sandbox, struct report *report,
                struct error *error)
{
    (void)task, (void)error;
    describe(sandbox_provider(sandbox), report);
    return 0;
}
