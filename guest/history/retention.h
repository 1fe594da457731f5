/* Which steps stay: by age, by the size of the whole store, and by the space on the disk. */
#pragma once

#include "guest/history/ledger.h"

/* Old steps and old kept versions go, whichever are older. Returns when a step is next too old. */
int64_t retention_trim(struct ledger *ledger, const char *store);

/*
 * The history leaves at least as much of the disk free as it takes. Steps go until that holds with
 * `taken` more in the history and `needed` more outside it. Returns whether it does.
 */
bool retention_make_space(struct ledger *ledger, uint64_t taken, uint64_t needed);
