#include "client/terminals/inbox.h"

#include <inttypes.h>

void inbox_consider(struct inbox *inbox, struct sandbox *sandbox, const struct term_status *status)
{
    if (status->activity != TERM_WAITING && status->state != TERM_STATE_UNKNOWN)
        return;
    inbox->entries = mem_resize(inbox->entries, inbox->count + 1, sizeof(*inbox->entries));
    size_t place = inbox->count++;
    for (; place > 0 && inbox->entries[place - 1].status->since > status->since; place--)
        inbox->entries[place] = inbox->entries[place - 1];
    inbox->entries[place] = (struct inbox_entry){sandbox, status};
}

void inbox_append_age(const struct term_status *status, struct buf *out)
{
    static const struct {
        int64_t seconds;
        char letter;
    } units[] = {{86400, 'd'}, {3600, 'h'}, {60, 'm'}, {1, 's'}};
    const int64_t age = LARGER((clock_wall_ms() - status->since) / 1000, 0);
    size_t unit = 0;
    while (unit + 1 < COUNT_OF(units) && age < units[unit].seconds)
        unit++;
    if (status->since > 0)
        buf_printf(out, "%" PRId64 "%c", age / units[unit].seconds, units[unit].letter);
}
