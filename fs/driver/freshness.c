#include "fs/driver/freshness.h"

#include "fs/model/watch.h"

enum { FRESH_MS = 2000, FRESH_SHORT_BUDGET_MS = 30000 };

struct freshness *freshness_of(const struct node *directory)
{
    if (!directory->directory->freshness)
        directory->directory->freshness = MEM_NEW(struct freshness);
    return directory->directory->freshness;
}

bool freshness_is_watched(const struct node *directory)
{
    return watch_holds(directory) && volume_is_live(volume_of(directory));
}

bool freshness_is_recent(const struct volume *volume, int64_t then, int64_t now)
{
    if (then == 0 || now - then >= FRESH_SHORT_BUDGET_MS)
        return false;
    return now - then < FRESH_MS || volume_is_short_of_budget(volume);
}

bool freshness_lease(struct node *directory)
{
    const bool watched = freshness_is_watched(directory);
    if (watched)
        freshness_of(directory)->is_leased = true;
    return watched;
}

void freshness_expire(struct volume *volume)
{
    volume->expired = volume_tick(volume);
}
