#include "fs/driver/listing.h"

#include "fs/driver/connectivity.h"
#include "fs/driver/freshness.h"
#include "fs/driver/list_ahead.h"
#include "fs/driver/outbox.h"
#include "fs/driver/prefetch.h"

enum {
    TIMEOUT_MS = 3000, /* then an old listing is served while the new one is awaited */
    SLOW_FROM_SIZE = 4 << 20,
};

int listing_need_settled(const struct node *node, const struct demand *demand)
{
    const struct volume *volume = volume_of(node);
    const struct dentry *moving = tree_moving_name(node);
    if (!moving)
        return 0;
    const int refusal = pending_refusal_at(&volume->model, moving);
    return refusal ? -refusal : connectivity_wait_for_outbox(volume, demand);
}

int listing_need_recovered(const struct volume *volume, const struct demand *demand)
{
    if (!volume->model.pending->recovered || demand->kind == DEMAND_PASSIVE ||
        volume->connectivity >= CONNECTIVITY_OFFLINE || volume->outbox->stuck)
        return 0;
    const struct change *next = pending_first(&volume->model, NULL, UINT64_MAX);
    const bool is_slow =
        !volume->traits.size_max || (next && next->record.operation.size >= SLOW_FROM_SIZE);
    return is_slow && clock_ms() - volume->outbox->advanced_ms > TIMEOUT_MS ? 0 : DEMAND_WAIT;
}

static void start_listing(struct node *node, const struct demand *demand,
                          enum listing_purpose purpose, enum access_intent intent)
{
    if (freshness_of(node)->is_listing || demand->kind == DEMAND_PASSIVE || list_ahead_defer(node))
        return;
    struct volume *volume = volume_of(node);
    struct lister *lister = lister_new(volume, intent);
    lister_require(lister, node);
    if (intent == ACCESS_WAKES)
        connectivity_set_wake_reason(volume, demand);
    list_ahead_widen(lister, purpose == LISTING_TO_READ);
    task_group_spawn(volume->tasks, lister_run, lister);
}

static bool is_believed(const struct node *node, const struct demand *demand,
                        enum listing_purpose purpose)
{
    const struct volume *volume = volume_of(node);
    const uint64_t asked = node->directory->asked;
    if (freshness_is_watched(node) || asked > demand->since)
        return true;
    if (purpose == LISTING_TO_BE_SURE || asked < volume->expired)
        return false;
    const struct freshness *freshness = freshness_of(node);
    return freshness->answered > demand->since ||
           freshness_is_recent(volume, freshness->checked_ms, demand->started);
}

/* A link notices by itself that somebody else has woken the sandbox, but takes a moment over it. */
static bool is_known_to_sleep(const struct volume *volume, const struct freshness *freshness)
{
    return (volume->traits.guest && sandbox_state(volume->sandbox) == SANDBOX_SUSPENDED) ||
           freshness_is_recent(volume, freshness->slept_ms, clock_ms());
}

static int need_fresh(struct node *node, const struct demand *demand, enum listing_purpose purpose)
{
    struct volume *volume = volume_of(node);
    if (is_believed(node, demand, purpose) || demand->kind == DEMAND_PASSIVE)
        return 0;
    const struct freshness *freshness = freshness_of(node);
    if (freshness->failed > demand->since || tree_moving_name(node))
        return 0;
    const bool asleep = volume_is_asleep(volume);
    const bool is_stored = node->directory->listing == LISTING_STORED;
    const bool wakes = asleep && (purpose == LISTING_TO_MISS || is_stored) &&
                       demand->kind == DEMAND_WAKES &&
                       sandbox_settings(volume->sandbox)->wake_on_access;
    if ((asleep && !wakes && is_known_to_sleep(volume, freshness)) ||
        volume->connectivity == CONNECTIVITY_OFFLINE)
        return 0;
    start_listing(node, demand, purpose, wakes ? ACCESS_WAKES : ACCESS_QUIET);
    /* Behind a lock file nothing old will do. */
    const bool insists = wakes || (is_stored && volume->traits.size_max) ||
                         purpose == LISTING_TO_BE_SURE || outbox_holds_lock(volume);
    return insists || clock_ms() - freshness->asked_ms < TIMEOUT_MS ? DEMAND_WAIT : 0;
}

/* Its old listing would pass for the whole of it, with no outage to explain that. */
static bool has_outgrown_limit(const struct node *node)
{
    const struct freshness *freshness = freshness_of(node);
    return freshness->failure == EOVERFLOW && freshness->failed > freshness->answered &&
           !freshness_is_watched(node);
}

int listing_need(struct node *directory, const struct demand *demand, enum listing_purpose purpose)
{
    struct volume *volume = volume_of(directory);
    if (tree_is_removed(directory) || volume->connectivity == CONNECTIVITY_GONE)
        return -ESTALE;
    if (listing_need_recovered(volume, demand) == DEMAND_WAIT)
        return DEMAND_WAIT;
    if (directory->directory->listing) {
        if (purpose == LISTING_TO_READ) {
            list_ahead_note_readdir(directory, demand);
            prefetch_note_readdir(directory, demand);
        }
        const int result = need_fresh(directory, demand, purpose);
        return result == 0 && purpose == LISTING_TO_READ && has_outgrown_limit(directory)
                   ? -EOVERFLOW
                   : result;
    }
    if (freshness_of(directory)->failed > demand->since)
        return -freshness_of(directory)->failure;
    const int result = listing_need_settled(directory, demand);
    if (result != 0)
        return result;
    start_listing(directory, demand, purpose, volume_intent(demand));
    return connectivity_wait(volume, demand);
}
