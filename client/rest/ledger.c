#include "client/rest/ledger.h"

#include "core/base/mem.h"

static int64_t spent(const struct ledger *ledger, int64_t now_ms)
{
    int64_t total = 0;
    for (size_t i = 0; i < LEDGER_SECONDS; i++) {
        const int64_t age = now_ms / 1000 - ledger->slots[i].second;
        total += age >= 0 && age < LEDGER_SECONDS ? ledger->slots[i].count : 0;
    }
    return total;
}

static int64_t share_of(int64_t per_minute, enum budget_class class)
{
    if (class == BUDGET_VITAL)
        return per_minute;
    return class == BUDGET_SPARE ? per_minute * 4 / 10 : LARGER(per_minute * 9 / 10, 1);
}

/*
 * Six tenths may go in a burst. After that, requests go at the fastest even pace that never runs
 * dry, so that a heavy job slows down and nobody stands still for the rest of the minute.
 */
static int64_t pacing_wait(const struct ledger *ledger, int64_t per_minute, int64_t used,
                           int64_t now_ms)
{
    int64_t gap = 0;
    int64_t available = share_of(per_minute, BUDGET_ORDINARY) - used;
    const int64_t first = LARGER(now_ms / 1000 - LEDGER_SECONDS + 1, 0);
    for (int64_t second = first; used >= per_minute * 6 / 10 && second <= now_ms / 1000; second++) {
        const size_t slot = (size_t)(second % LEDGER_SECONDS);
        const int64_t until_freed = (second + LEDGER_SECONDS) * 1000 - now_ms;
        gap = LARGER(gap, until_freed / available);
        available += ledger->slots[slot].second == second ? ledger->slots[slot].count : 0;
    }
    const int64_t since = now_ms - ledger->latest_ms;
    return since >= 0 && since < gap ? gap - since : 0;
}

int64_t ledger_spend(struct ledger *ledger, int64_t per_minute, enum budget_class class,
                     int64_t now_ms)
{
    const int64_t used = spent(ledger, now_ms);
    if (used >= share_of(per_minute, class))
        return 1000 - now_ms % 1000;
    const int64_t wait =
        class == BUDGET_ORDINARY ? pacing_wait(ledger, per_minute, used, now_ms) : 0;
    if (wait > 0)
        return wait;
    const int64_t second = now_ms / 1000;
    const size_t slot = (size_t)(second % LEDGER_SECONDS);
    ledger->slots[slot].count =
        ledger->slots[slot].second == second ? ledger->slots[slot].count + 1 : 1;
    ledger->slots[slot].second = second;
    if (class == BUDGET_ORDINARY)
        ledger->latest_ms = now_ms;
    return 0;
}

uint32_t ledger_spare_percent(const struct ledger *ledger, int64_t per_minute, int64_t now_ms)
{
    const int64_t share = share_of(per_minute, BUDGET_SPARE);
    const int64_t left = share - spent(ledger, now_ms);
    return left > 0 ? (uint32_t)(left * 100 / share) : 0;
}
