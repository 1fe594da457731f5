#include "fs/volume/listing.h"

#include "core/base/path.h"
#include "core/base/strings.h"
#include "fs/volume/merge.h"
#include "fs/volume/outbox.h"

#include <string.h>

enum {
    FRESH_MS = 2000,
    FRESH_SHORT_BUDGET_MS = 30000,
    SHORT_BUDGET_PERCENT = 25,
    PATIENCE_MS = 3000, /* then an old listing is served while the new one is awaited */
    STREAK_MS = 1000,   /* misses that follow each other this closely are a scan */
    LOOKUP_ENTRIES = 2048,
    READDIR_ENTRIES = 4096,
    MOST_EXTRA_ENTRIES = 32768,
    PREFETCH_WEIGHT_LIMIT = MERGE_WEIGHT_LIMIT / 2,
    OPTIONAL_DIRECTORIES = 1024,
    PLAIN_PREFETCHES = 16, /* listings under way at once, without the guest */
    REVALIDATE_AT_ONCE = 4096,
    EARLY_CHANGE_LIMIT = 4096,
};

struct listings {
    struct list surveys; /* under way, oldest first */
    uint64_t expired;    /* the clock of the last listing_expire */
    size_t extra_entries;
    int64_t last_miss_ms;
    uint32_t readdir_streak;
    struct node **queue; /* held, for revalidation */
    size_t queued;
    size_t queue_capacity;
    bool revalidating;
    struct strings early_changes;
};

struct survey {
    struct list_link link;
    struct volume *volume;
    enum access_intent intent;
    struct node **nodes; /* held */
    size_t count;
    size_t capacity;
    size_t required;
    size_t extra_entries;
    bool scans; /* without the guest: goes on to the directories around */
    uint64_t asked;
    uint64_t era;
};

void listing_open(struct volume *volume)
{
    volume->listings = MEM_NEW(struct listings);
}

void listing_close(struct volume *volume)
{
    if (!volume->listings)
        return;
    strings_free(&volume->listings->early_changes);
    free(volume->listings->queue);
    free(volume->listings);
}

void listing_tidy(struct volume *volume)
{
    const struct survey *oldest = LIST_ITEM(volume->listings->surveys.first, struct survey, link);
    tree_sweep(&volume->tree, oldest ? oldest->asked : UINT64_MAX);
}

static const struct dentry *moving_name(const struct node *node)
{
    const struct dentry *name = node->names;
    while (name && !name->moves)
        name = name->parent->names;
    return name;
}

int listing_need_settled(const struct node *node, const struct demand *demand)
{
    const struct volume *volume = volume_of(node);
    const struct dentry *moving = moving_name(node);
    if (!moving && !outbox_is_recovering(volume))
        return 0;
    const int refusal = moving ? outbox_refusal_at(volume, moving) : 0;
    return refusal ? -refusal : volume_wait_for_outbox(volume, demand);
}

struct node *listing_resolve(const struct volume *volume, const char *path, uint64_t asked)
{
    const char *rest = NULL;
    struct node *node = tree_descend(&volume->tree, path, &rest);
    for (const struct dentry *name = node->names; name; name = name->parent->names)
        if (name->moves || name->arrived > asked)
            return NULL;
    return *rest ? NULL : node;
}

static bool is_watched(const struct volume *volume, const struct directory *directory)
{
    return directory->era == volume->era && volume_is_live(volume);
}

bool listing_lease(struct node *directory)
{
    const bool watched = is_watched(volume_of(directory), directory->directory);
    directory->directory->leased |= watched;
    return watched;
}

static bool is_recent(const struct volume *volume, int64_t then, int64_t now)
{
    if (then == 0 || now - then >= FRESH_SHORT_BUDGET_MS)
        return false;
    return now - then < FRESH_MS ||
           (!volume->traits.guest &&
            provider_spare_percent(sandbox_provider(volume->sandbox)) < SHORT_BUDGET_PERCENT);
}

static bool is_askable(const struct node *node)
{
    return node && node->directory && !tree_is_removed(node) && !moving_name(node);
}

static void add_node(struct survey *survey, struct node *node)
{
    survey->nodes = mem_grow(survey->nodes, &survey->capacity, survey->count + 1, sizeof(void *));
    survey->nodes[survey->count++] = tree_hold(node);
}

static void add_required(struct survey *survey, struct node *node)
{
    add_node(survey, node);
    survey->required++;
    node->directory->listing = true;
    node->directory->asked_ms = clock_ms();
}

/* Without the guest listings grow old, and a second scan needs them again as the first did. */
static bool is_due(const struct node *node)
{
    const struct volume *volume = volume_of(node);
    return !node->directory->listed ||
           (!volume->traits.guest && !is_recent(volume, node->directory->checked_ms, clock_ms()));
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

static void on_listed(void *context, const struct files_listing *listing)
{
    const struct survey *survey = context;
    struct node *node = listing_resolve(survey->volume, listing->path, survey->asked);
    if (node && node->directory && node->directory->asked <= survey->asked) {
        merge_listing(node, listing, survey->asked, survey->era);
        volume_advance(survey->volume);
    }
}

static int ask(struct task *task, struct survey *survey, struct error *error)
{
    struct volume *volume = survey->volume;
    struct files_directory *directories = mem_alloc(survey->count, sizeof *directories);
    struct files_survey question = {
        .directories = directories,
        .extra_entries = survey->extra_entries,
        .listed = on_listed,
        .context = survey,
    };
    survey->asked = tree_tick(&volume->tree);
    survey->era = volume->era;
    for (size_t i = 0; i < survey->count; i++) {
        struct node *node = survey->nodes[i];
        char *path = is_askable(node) ? tree_path(node) : NULL;
        if (path && strlen(path) <= PATH_LENGTH_LIMIT) {
            directories[question.count++] = (struct files_directory){path, node->directory->digest};
            question.required += i < survey->required;
        } else {
            free(path);
        }
    }
    list_append(&volume->listings->surveys, &survey->link);
    const struct access access = volume_access(volume, survey->intent);
    const int result =
        question.count ? files_list(task, volume->files, &access, &question, error) : 0;
    list_remove(&volume->listings->surveys, &survey->link);
    for (size_t i = 0; i < question.count; i++)
        free((char *)directories[i].path);
    free(directories);
    return result;
}

static void note_outcome(const struct survey *survey, struct node *node, int result, int failure)
{
    struct volume *volume = survey->volume;
    struct directory *directory = node->directory;
    directory->listing = false;
    if (result == FILES_ASLEEP)
        directory->slept_ms = clock_ms();
    if (result == 0 && LARGER(directory->answered, directory->failed) < survey->asked &&
        is_askable(node)) {
        char *path = tree_path(node);
        if (listing_resolve(volume, path, survey->asked))
            failure = strlen(path) > PATH_LENGTH_LIMIT ? ENAMETOOLONG : EIO;
        free(path);
    }
    if (failure && survey->intent != ACCESS_PREFETCH) {
        directory->failure = failure;
        directory->failed = tree_tick(&volume->tree);
    }
}

static void recheck_early_changes(struct volume *volume)
{
    struct strings *early = &volume->listings->early_changes;
    for (size_t i = 0; i < early->count; i++) {
        struct node *parent = listing_resolve(volume, early->items[i], UINT64_MAX);
        if (parent && parent->directory && parent->directory->listed)
            listing_recheck(parent);
    }
    if (early->count >= EARLY_CHANGE_LIMIT)
        listing_recheck_below(volume->tree.root);
    strings_free(early);
}

static void prefetch_plainly(struct node *from);

static void run_survey(struct task *task, void *argument)
{
    struct survey *survey = argument;
    struct volume *volume = survey->volume;
    struct error error = {0};
    const struct access access = volume_access(volume, survey->intent);
    int result = volume_contact(task, volume, &access, &error);
    if (result == 0)
        result = ask(task, survey, &error);
    const bool ignored = result < 0 && survey->intent == ACCESS_PREFETCH;
    const int failure = ignored ? 0 : volume_learn(volume, result, &error);
    if (survey->extra_entries)
        volume->listings->last_miss_ms = clock_ms();
    for (size_t i = 0; i < survey->required; i++)
        note_outcome(survey, survey->nodes[i], result, failure);
    if (result == 0 && survey->scans && !volume->traits.guest && is_askable(survey->nodes[0]))
        prefetch_plainly(survey->nodes[0]);
    for (size_t i = 0; i < survey->count; i++)
        tree_release(survey->nodes[i]);
    if (!volume->listings->surveys.first)
        recheck_early_changes(volume);
    listing_tidy(volume);
    volume_advance(volume);
    free(survey->nodes);
    free(survey);
}

static struct survey *new_survey(struct volume *volume, enum access_intent intent)
{
    struct survey *survey = MEM_NEW(struct survey);
    survey->volume = volume;
    survey->intent = intent;
    return survey;
}

/* Each listing is a request of its own, so they run side by side, and only just ahead of a scan. */
static void prefetch_plainly(struct node *from)
{
    struct volume *volume = volume_of(from);
    const size_t busy = volume->listings->surveys.count;
    if (busy >= PLAIN_PREFETCHES ||
        provider_spare_percent(sandbox_provider(volume->sandbox)) < SHORT_BUDGET_PERCENT)
        return;
    struct node *found[PLAIN_PREFETCHES];
    const size_t count = find_next_unlisted(from, found, PLAIN_PREFETCHES - busy);
    for (size_t i = 0; i < count; i++) {
        struct survey *survey = new_survey(volume, ACCESS_PREFETCH);
        add_required(survey, found[i]);
        task_group_spawn(volume->tasks, run_survey, survey);
    }
}

/* The longer a run of misses, the more of the tree each one brings. */
static void widen_for_miss(struct survey *survey, enum listing_purpose purpose)
{
    struct volume *volume = survey->volume;
    struct listings *listings = volume->listings;
    const bool streak = clock_ms() - listings->last_miss_ms < STREAK_MS;
    const size_t least = purpose == LISTING_READDIR ? READDIR_ENTRIES : LOOKUP_ENTRIES;
    listings->extra_entries = SMALLER(LARGER(streak ? listings->extra_entries * 4 : 0, least),
                                      (size_t)MOST_EXTRA_ENTRIES);
    listings->readdir_streak =
        (streak ? listings->readdir_streak : 0) + (purpose == LISTING_READDIR);
    if (volume->tree.weight > PREFETCH_WEIGHT_LIMIT)
        return;
    survey->extra_entries = listings->extra_entries;
    survey->scans = listings->readdir_streak > 1;
    if (!streak || !volume->traits.guest)
        return;
    struct node *found[OPTIONAL_DIRECTORIES];
    const size_t count = find_next_unlisted(survey->nodes[0], found, COUNT_OF(found));
    for (size_t i = 0; i < count; i++)
        add_node(survey, found[i]);
}

static void start_listing(struct node *node, const struct demand *demand,
                          enum listing_purpose purpose, enum access_intent intent)
{
    if (node->directory->listing || demand->passive)
        return;
    struct volume *volume = volume_of(node);
    struct survey *survey = new_survey(volume, intent);
    add_required(survey, node);
    if (intent == ACCESS_WAKES)
        volume_blame(volume, demand);
    if (!node->directory->listed || (purpose == LISTING_READDIR && is_due(node)))
        widen_for_miss(survey, purpose);
    task_group_spawn(volume->tasks, run_survey, survey);
}

static bool is_believed(const struct volume *volume, const struct directory *directory,
                        const struct demand *demand, enum listing_purpose purpose)
{
    if (is_watched(volume, directory) || directory->asked > demand->since)
        return true;
    if (purpose == LISTING_CURRENT || directory->asked < volume->listings->expired)
        return false;
    return directory->answered > demand->since ||
           is_recent(volume, directory->checked_ms, demand->started);
}

/* A link notices by itself that somebody else has woken the sandbox, but takes a moment over it. */
static bool is_known_to_sleep(const struct volume *volume, const struct directory *directory)
{
    return (volume->traits.guest && sandbox_state(volume->sandbox) == SANDBOX_SUSPENDED) ||
           is_recent(volume, directory->slept_ms, clock_ms());
}

static int need_fresh(struct node *node, const struct demand *demand, enum listing_purpose purpose)
{
    struct volume *volume = volume_of(node);
    const struct directory *directory = node->directory;
    if (is_believed(volume, directory, demand, purpose) || demand->passive ||
        directory->failed > demand->since || moving_name(node))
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
        if (purpose == LISTING_READDIR && !volume->traits.guest &&
            volume->listings->readdir_streak > 1 &&
            demand->started - volume->listings->last_miss_ms < STREAK_MS && is_askable(directory))
            prefetch_plainly(directory);
        return need_fresh(directory, demand, purpose);
    }
    if (directory->directory->failed > demand->since)
        return -directory->directory->failure;
    const int result = listing_need_settled(directory, demand);
    if (result != 0)
        return result;
    start_listing(directory, demand, purpose, ACCESS_WAKES);
    return volume_wait(volume, demand);
}

void listing_anticipate(const struct dentry *name)
{
    struct volume *volume = volume_of(name->parent);
    if (!volume_is_live(volume) || !is_worth_prefetching(name) || !is_askable(name->node))
        return;
    struct survey *survey = new_survey(volume, ACCESS_QUIET);
    add_required(survey, name->node);
    widen_for_miss(survey, LISTING_LOOKUP);
    task_group_spawn(volume->tasks, run_survey, survey);
}

void listing_begin_empty(struct node *directory)
{
    directory->directory->listed = true;
    directory->directory->checked_ms = clock_ms();
    directory->directory->asked = tree_tick(directory->tree);
}

void listing_expire(struct volume *volume)
{
    volume->listings->expired = tree_tick(&volume->tree);
}

static void revalidate(struct task *task, void *argument)
{
    struct volume *volume = argument;
    struct listings *listings = volume->listings;
    while (listings->queued > 0) {
        struct survey *survey = new_survey(volume, ACCESS_QUIET);
        const size_t count = SMALLER(listings->queued, (size_t)REVALIDATE_AT_ONCE);
        for (size_t i = 0; i < count; i++) {
            struct node *node = listings->queue[i];
            node->directory->queued = false;
            if (volume_is_live(volume) && is_askable(node) && !task_is_cancelled(task))
                add_required(survey, node);
            tree_release(node);
        }
        listings->queued -= count;
        memmove(listings->queue, listings->queue + count, listings->queued * sizeof(void *));
        if (survey->count > 0)
            run_survey(task, survey);
        else
            free(survey);
    }
    listings->revalidating = false;
    volume_advance(volume);
}

bool listing_is_revalidating(const struct volume *volume)
{
    return volume->listings->revalidating;
}

void listing_recheck(struct node *directory)
{
    struct volume *volume = volume_of(directory);
    struct listings *listings = volume->listings;
    struct directory *state = directory->directory;
    if (is_watched(volume, state))
        state->checked_ms = clock_ms();
    state->era = 0;
    if (!volume_is_live(volume) || state->queued)
        return;
    state->queued = true;
    listings->queue =
        mem_grow(listings->queue, &listings->queue_capacity, listings->queued + 1, sizeof(void *));
    listings->queue[listings->queued++] = tree_hold(directory);
    if (!listings->revalidating)
        task_group_spawn(volume->tasks, revalidate, volume);
    listings->revalidating = true;
}

void listing_recheck_below(struct node *top)
{
    if (top->directory->listed)
        listing_recheck(top);
    for (struct dentry *name = NULL; (name = tree_walk(top, name, true));)
        if (name->node && name->node->directory && name->node->directory->listed)
            listing_recheck(name->node);
}

void listing_recheck_path(struct volume *volume, const char *path)
{
    const char *rest = NULL;
    struct node *node = tree_descend(&volume->tree, path, &rest);
    if ((!*rest || !node->directory) && node->names)
        node = tree_parent(node);
    if (!node->directory || !node->directory->listed)
        return;
    node->directory->digest = 0;
    listing_recheck(node);
    node->directory->checked_ms = 0;
}

void listing_note_early_change(struct volume *volume, const char *path)
{
    struct listings *listings = volume->listings;
    struct strings *early = &listings->early_changes;
    const bool repeated = early->count > 0 && strcmp(early->items[early->count - 1], path) == 0;
    if (listings->surveys.first && !repeated && early->count < EARLY_CHANGE_LIMIT)
        strings_add(early, path);
}
