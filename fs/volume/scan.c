#include "fs/volume/scan.h"

#include "fs/volume/listing.h"
#include "fs/volume/room.h"
#include "fs/volume/survey.h"

#include <string.h>

enum {
    STREAK_MS = 1000, /* misses that follow each other this closely are a scan */
    LOOKUP_ENTRIES = 2048,
    READDIR_ENTRIES = 4096,
    MOST_EXTRA_ENTRIES = 32768,
    PREFETCH_WEIGHT_LIMIT = ROOM_WEIGHT_LIMIT / 2,
    OPTIONAL_DIRECTORIES = 1024,
    PLAIN_PREFETCHES = 16, /* listings under way at once, without the guest */
};

struct scan {
    size_t extra_entries;
    int64_t last_miss_ms;
    uint32_t readdir_streak;
};

struct scan *scan_new(void)
{
    return MEM_NEW(struct scan);
}

void scan_free(struct scan *scan)
{
    free(scan);
}

/* Without the guest listings grow old, and a second scan needs them again as the first did. */
static bool is_due(const struct node *node)
{
    const struct volume *volume = volume_of(node);
    return !node->directory->listed ||
           (!volume->traits.guest &&
            !listing_is_recent(volume, node->directory->checked_ms, clock_ms()));
}

static bool is_worth_prefetching(const struct dentry *name)
{
    const struct node *node = name->node;
    const bool in_git = name->parent->names && strcmp(name->parent->names->name, ".git") == 0;
    return node && node->directory && is_due(node) && !node->directory->listing &&
           !node->directory->failed && !name->moves && strcmp(name->name, "node_modules") != 0 &&
           !(in_git && strcmp(name->name, "objects") == 0);
}

/* A scan goes on with the later siblings of `node`, and then with those of its ancestors. */
static size_t find_next_unlisted(const struct node *node, struct node **found, size_t most)
{
    const struct node *root = node->tree->root;
    size_t count = 0, steps = 0;
    struct dentry *name = node == root ? tree_walk(root, NULL, true) : node->names;
    for (; name && count < most && steps < MOST_EXTRA_ENTRIES; steps++) {
        if (is_worth_prefetching(name))
            found[count++] = name->node;
        name = tree_walk(root, name, !name->moves);
    }
    return count;
}

/* Each listing is a request of its own, so they run side by side, and only just ahead of a scan. */
static void prefetch_plainly(struct node *from)
{
    struct volume *volume = volume_of(from);
    const size_t busy = volume->surveys.count;
    if (busy >= PLAIN_PREFETCHES || volume_is_short_of_budget(volume))
        return;
    struct node *found[PLAIN_PREFETCHES];
    const size_t count = find_next_unlisted(from, found, PLAIN_PREFETCHES - busy);
    for (size_t i = 0; i < count; i++) {
        struct survey *survey = survey_new(volume, ACCESS_PREFETCH);
        survey_require(survey, found[i]);
        task_group_spawn(volume->tasks, survey_run, survey);
    }
}

/* The longer a run of misses, the more of the tree each one brings. */
void scan_widen(struct survey *survey, bool for_readdir)
{
    if (survey->nodes[0]->directory->listed && !(for_readdir && is_due(survey->nodes[0])))
        return;
    struct volume *volume = survey->volume;
    struct scan *scan = volume->scan;
    const bool streak = clock_ms() - scan->last_miss_ms < STREAK_MS;
    const size_t least = for_readdir ? READDIR_ENTRIES : LOOKUP_ENTRIES;
    scan->extra_entries =
        SMALLER(LARGER(streak ? scan->extra_entries * 4 : 0, least), (size_t)MOST_EXTRA_ENTRIES);
    scan->readdir_streak = (streak ? scan->readdir_streak : 0) + for_readdir;
    if (volume->tree.weight > PREFETCH_WEIGHT_LIMIT)
        return;
    survey->extra_entries = scan->extra_entries;
    survey->scans = scan->readdir_streak > 1;
    if (!streak || !volume->traits.guest)
        return;
    struct node *found[OPTIONAL_DIRECTORIES];
    const size_t count = find_next_unlisted(survey->nodes[0], found, COUNT_OF(found));
    for (size_t i = 0; i < count; i++)
        survey_add(survey, found[i]);
}

void scan_anticipate(const struct dentry *name)
{
    struct volume *volume = volume_of(name->parent);
    if (!volume_is_live(volume) || !is_worth_prefetching(name) || !survey_can_ask(name->node))
        return;
    struct survey *survey = survey_new(volume, ACCESS_QUIET);
    survey_require(survey, name->node);
    scan_widen(survey, false);
    task_group_spawn(volume->tasks, survey_run, survey);
}

void scan_note_answer(const struct survey *survey, bool succeeded)
{
    struct volume *volume = survey->volume;
    if (survey->extra_entries)
        volume->scan->last_miss_ms = clock_ms();
    if (succeeded && survey->scans && !volume->traits.guest && survey_can_ask(survey->nodes[0]))
        prefetch_plainly(survey->nodes[0]);
}

void scan_note_readdir(struct node *directory, const struct demand *demand)
{
    const struct volume *volume = volume_of(directory);
    if (!volume->traits.guest && volume->scan->readdir_streak > 1 &&
        demand->started - volume->scan->last_miss_ms < STREAK_MS && survey_can_ask(directory))
        prefetch_plainly(directory);
}
