/* A provider's `requests_per_minute`, shared by all of the user's processes. */
#pragma once

#include "client/rest/ledger.h"
#include "client/sandbox/provider.h"

struct budget_queue {
    bool taken; /* ordinary requests wait their turn, in order */
    struct condition freed;
    int64_t throttled_until; /* the service said 429: no prefetching */
    bool has_directory;      /* for the ledger, as far as is known */
};

/* Waits for room for one request. BUDGET_SPARE never waits, and fails with SANDBOX_NO_BUDGET. */
int budget_spend(struct task *task, struct provider *provider, enum budget_class class,
                 struct error *error);
