/* The arithmetic of the request budget. It does no I/O. */
#pragma once

#include <stdint.h>

enum budget_class {
    BUDGET_ORDINARY, /* nine tenths of the budget */
    BUDGET_VITAL,    /* waking and links: all of it */
    BUDGET_SPARE,    /* prefetching: the first four tenths */
};

/* Three more than a minute, since the service counts a request when it arrives, not when it left.
 */
enum { LEDGER_SECONDS = 63 };

/* Shared between the processes of one boot. A zeroed one is empty. */
struct ledger {
    int64_t latest_ms;
    struct {
        int64_t second;
        int64_t count;
    } slots[LEDGER_SECONDS];
};

/* Enters one request and returns 0, or returns how long to wait before asking again. */
int64_t ledger_spend(struct ledger *ledger, int64_t per_minute, enum budget_class class,
                     int64_t now_ms);
uint32_t ledger_spare_percent(const struct ledger *ledger, int64_t per_minute, int64_t now_ms);
