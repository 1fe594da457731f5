#include "fs/volume/listing.h"

#include "fs/volume/outbox.h"
#include "fs/volume/reach.h"
#include "fs/volume/scan.h"
#include "fs/volume/survey.h"

enum {
    FRESH_MS = 2000,
    FRESH_SHORT_BUDGET_MS = 30000,
    PATIENCE_MS = 3000, /* then an old listing is served while the new one is awaited */
};

int listing_need_settled(const struct node *node, const struct demand *demand)
{
    const struct volume *volume = volume_of(node);
    const struct dentry *moving = tree_moving_name(node);
    if (!moving && !outbox_is_recovering(volume))
        return 0;
    const int refusal = moving ? outbox_refusal_at(volume, moving) : 0;
    return refusal ? -refusal : reach_wait_for_outbox(volume, demand);
}

bool listing_is_watched(const struct volume *volume, const struct directory *directory)
{
    return directory->era == volume->era && volume_is_live(volume);
}

bool listing_lease(struct node *directory)
{
    const bool watched = listing_is_watched(volume_of(directory), directory->directory);
    directory->directory->leased |= watched;
    return watched;
}

bool listing_is_recent(const struct volume *volume, int64_t then, int64_t now)
{
    if (then == 0 || now - then >= FRESH_SHORT_BUDGET_MS)
        return false;
    return now - then < FRESH_MS || volume_is_short_of_budget(volume);
}

static void start_listing(struct node *node, const struct demand *demand,
                          enum listing_purpose purpose, enum access_intent intent)
{
    if (node->directory->listing || demand->passive)
        return;
    struct volume *volume = volume_of(node);
    struct survey *survey = survey_new(volume, intent);
    survey_require(survey, node);
    if (intent == ACCESS_WAKES)
        reach_blame(volume, demand);
    scan_widen(survey, purpose == LISTING_READDIR);
    task_group_spawn(volume->tasks, survey_run, survey);
}

static bool is_believed(const struct volume *volume, const struct directory *directory,
                        const struct demand *demand, enum listing_purpose purpose)
{
    if (listing_is_watched(volume, directory) || directory->asked > demand->since)
        return true;
    if (purpose == LISTING_CURRENT || directory->asked < volume->expired)
        return false;
    return directory->answered > demand->since ||
           listing_is_recent(volume, directory->checked_ms, demand->started);
}

/* A link notices by itself that somebody else has woken the sandbox, but takes a moment over it. */
static bool is_known_to_sleep(const struct volume *volume, const struct directory *directory)
{
    return (volume->traits.guest && sandbox_state(volume->sandbox) == SANDBOX_SUSPENDED) ||
           listing_is_recent(volume, directory->slept_ms, clock_ms());
}

static int need_fresh(struct node *node, const struct demand *demand, enum listing_purpose purpose)
{
    struct volume *volume = volume_of(node);
    const struct directory *directory = node->directory;
    if (is_believed(volume, directory, demand, purpose) || demand->passive ||
        directory->failed > demand->since || tree_moving_name(node))
        return 0;
    const bool asleep = volume_is_asleep(volume);
    const bool wakes = asleep && (purpose == LISTING_MISSING || directory->remembered) &&
                       sandbox_settings(volume->sandbox)->wake_on_access;
    if (asleep && !wakes && is_known_to_sleep(volume, directory))
        return 0;
    if (volume->reach == REACH_OFFLINE)
        return 0;
    start_listing(node, demand, purpose, wakes ? ACCESS_WAKES : ACCESS_QUIET);
    /* Behind a lock file nothing old will do. */
    const bool insists = wakes || (directory->remembered && volume->traits.size_max) ||
                         purpose == LISTING_CURRENT || outbox_holds_lock(volume);
    return insists || clock_ms() - directory->asked_ms < PATIENCE_MS ? DEMAND_WAIT : 0;
}

int listing_need(struct node *directory, const struct demand *demand, enum listing_purpose purpose)
{
    struct volume *volume = volume_of(directory);
    if (tree_is_removed(directory) || volume->reach == REACH_GONE)
        return -ESTALE;
    if (directory->directory->listed) {
        if (purpose == LISTING_READDIR)
            scan_note_readdir(directory, demand);
        return need_fresh(directory, demand, purpose);
    }
    if (directory->directory->failed > demand->since)
        return -directory->directory->failure;
    const int result = listing_need_settled(directory, demand);
    if (result != 0)
        return result;
    start_listing(directory, demand, purpose, ACCESS_WAKES);
    return reach_wait(volume, demand);
}

void listing_begin_empty(struct node *directory)
{
    directory->directory->listed = true;
    directory->directory->checked_ms = clock_ms();
    directory->directory->asked = tree_tick(directory->tree);
}

void listing_expire(struct volume *volume)
{
    volume->expired = tree_tick(&volume->tree);
}
