/* A provider's `requests_per_minute`, shared by all of the user's processes. */
#pragma once

#include "client/rest/ledger.h"
#include "client/sandbox/provider.h"

/* Waits for room for one request. BUDGET_SPARE never waits, and fails with SANDBOX_NO_BUDGET. */
int budget_spend(struct task *task, struct provider *provider, enum budget_class class,
                 struct error *error);
/* The service has said 429: no prefetching for so long. */
void budget_throttle(struct provider *provider, int64_t milliseconds);
