#include "guest/history/retention.h"

#include "core/base/clock.h"
#include "guest/files/expiry.h"
#include "guest/files/kept.h"

#include <sys/statvfs.h>

enum { EDITS_MAX = 1000000, RESERVE_SHARE = 20, SPARE_INODES = 1000, MS = 1000000 };

#define AGE_MS (FILE_KEPT_DAYS * INT64_C(86400000))

static struct recorded *oldest_closed(const struct ledger *ledger)
{
    LIST_EACH (step, &ledger->steps.all, struct recorded, link) {
        if (!step->about.is_open)
            return step;
    }
    return NULL;
}

/* The newest stays however large it is: a turn that has deleted everything is worth undoing. */
static struct recorded *oldest_dispensable(const struct ledger *ledger)
{
    struct recorded *oldest = oldest_closed(ledger);
    for (struct list_link *link = oldest ? oldest->link.next : NULL; link; link = link->next) {
        if (steps_has_content(CONTAINER_OF(link, struct recorded, link)))
            return oldest;
    }
    return NULL;
}

/* A large baseline counts only in part, or it would leave no space for steps. */
static uint64_t counted_bytes(const struct ledger *ledger)
{
    const uint64_t baseline = blobs_baseline_bytes(ledger->blobs);
    return blobs_bytes(ledger->blobs) - baseline + SMALLER(baseline, FILE_KEPT_BYTES / 2) +
           ledger->size;
}

static void trim_by_size(struct ledger *ledger, const char *store)
{
    const struct guest guest = {.store = store};
    struct expiry_list kept = expiry_list_versions(&guest);
    uint64_t kept_bytes = 0;
    for (size_t i = 0; i < kept.count; i++)
        kept_bytes += kept.items[i].size;
    /* The newest kept version stays too. */
    for (size_t left = kept.count; counted_bytes(ledger) + kept_bytes > FILE_KEPT_BYTES;) {
        struct recorded *step = oldest_dispensable(ledger);
        const struct expiry_item *item = left > 1 ? &kept.items[left - 1] : NULL;
        if (step && (!item || step->about.time <= item->time / MS)) {
            ledger_drop_step(ledger, step);
        } else if (item) {
            if (kept_kind(&guest, item->name) == KEPT_VERSION && kept_drop(&guest, item->name) == 0)
                kept_bytes -= item->size;
            left--;
        } else {
            break;
        }
    }
    expiry_list_free(&kept);
}

int64_t retention_trim(struct ledger *ledger, const char *store)
{
    const struct steps *steps = &ledger->steps;
    struct recorded *step = NULL;
    while ((step = oldest_closed(ledger)) &&
           (step->about.time + AGE_MS <= clock_wall_ms() ||
            steps->all.count >= TIMELINE_STEPS_MAX || steps->edit_count > EDITS_MAX))
        ledger_drop_step(ledger, step);
    trim_by_size(ledger, store);
    step = oldest_closed(ledger);
    return step ? clock_ms() + (step->about.time + AGE_MS - clock_wall_ms()) : CLOCK_NEVER;
}

static bool fits(const struct ledger *ledger, uint64_t taken, uint64_t needed)
{
    struct statvfs disk;
    if (fstatvfs(ledger->fd, &disk) < 0 || disk.f_blocks == 0)
        return true;
    const uint64_t share = disk.f_blocks / RESERVE_SHARE * disk.f_frsize;
    const uint64_t reserve = taken ? SMALLER(share, (uint64_t)FILE_DISK_RESERVE) : 0;
    const uint64_t own = blobs_bytes(ledger->blobs) + taken;
    const uint64_t spare_inodes = SMALLER(disk.f_files / RESERVE_SHARE, (uint64_t)SPARE_INODES);
    return disk.f_bavail * disk.f_frsize >= LARGER(own, reserve) + taken + needed &&
           disk.f_favail >= spare_inodes;
}

bool retention_make_space(struct ledger *ledger, uint64_t taken, uint64_t needed)
{
    while (!fits(ledger, taken, needed)) {
        struct recorded *step = oldest_closed(ledger);
        if (!step)
            return false;
        ledger_drop_step(ledger, step);
        ledger_flush(ledger);
        blobs_sweep(ledger->blobs);
    }
    return true;
}
