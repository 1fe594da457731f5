#include "client/providers/single.h"

void single_describe(const struct provider *provider, bool is_up, struct report *report)
{
    report_name(report, provider_name(provider), is_up ? SANDBOX_RUNNING : SANDBOX_UNKNOWN);
}

int single_look(struct task *task, struct sandbox *sandbox, struct report *report,
                struct error *error)
{
    struct reports reports = {0};
    const int result =
        sandbox_kind(sandbox)->list(task, sandbox_provider(sandbox), &reports, error);
    if (reports.count > 0)
        *report = reports.items[--reports.count];
    reports_free(&reports);
    return result;
}
