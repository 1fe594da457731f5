#include "fs/driver/list_ahead.h"

#include "fs/driver/freshness.h"

#include <string.h>

enum {
    STREAK_MS = 1000,  /* misses that follow each other this closely are a scan */
    TIMEOUT_MS = 1000, /* then a miss no longer waits for the subtrees that are on their way */
    LOOKUP_ENTRIES = 2048,
    READDIR_ENTRIES = 4096,
    MOST_EXTRA_ENTRIES = 32768,
    PREFETCH_WEIGHT_LIMIT = REMOTE_WEIGHT_LIMIT / 2,
    OPTIONAL_DIRECTORIES = 1024,
    PLAIN_PREFETCHES = 16, /* listings under way at once, without the guest */
};

struct list_ahead {
    size_t extra_entries;
    int64_t last_miss_ms;
    uint32_t readdir_streak;
    /* One request at a time brings subtrees, since two would bring the same ones. */
    const struct lister *wide;
    int64_t wide_ms;
    struct node **deferred; /* held: what was missed meanwhile */
    size_t deferred_count;
    size_t deferred_capacity;
};

struct list_ahead *list_ahead_new(void)
{
    return MEM_NEW(struct list_ahead);
}

void list_ahead_free(struct list_ahead *ahead)
{
    free(ahead->deferred);
    free(ahead);
}

/* Without the guest listings grow old, and a second scan needs them again as the first did. */
static bool is_due(const struct node *node)
{
    const struct volume *volume = volume_of(node);
    return !node->directory->listing ||
           (!volume->traits.guest &&
            !freshness_is_recent(volume, freshness_of(node)->checked_ms, clock_ms()));
}

static bool holds_loose_objects(const struct dentry *name)
{
    const struct dentry *objects = name->parent->names;
    const struct dentry *git = objects ? objects->parent->names : NULL;
    return git && strlen(name->name) == 2 && strcmp(objects->name, "objects") == 0 &&
           strcmp(git->name, ".git") == 0;
}

static bool is_worth_prefetching(const struct dentry *name)
{
    const struct node *node = name->node;
    return node && node->directory && is_due(node) && !freshness_of(node)->is_listing &&
           !freshness_of(node)->failed && !name->moves && strcmp(name->name, "node_modules") != 0 &&
           !holds_loose_objects(name);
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
    const size_t busy = volume->model.queries.count;
    if (busy >= PLAIN_PREFETCHES || volume_is_short_of_budget(volume))
        return;
    struct node *found[PLAIN_PREFETCHES];
    const size_t count = find_next_unlisted(from, found, PLAIN_PREFETCHES - busy);
    for (size_t i = 0; i < count; i++) {
        struct lister *lister = lister_new(volume, ACCESS_PREFETCH);
        lister_require(lister, found[i]);
        task_group_spawn(volume->tasks, lister_run, lister);
    }
}

bool list_ahead_defer(struct node *directory)
{
    const struct volume *volume = volume_of(directory);
    struct list_ahead *ahead = volume->list_ahead;
    if (!ahead->wide || directory->directory->listing || !volume_is_live(volume) ||
        clock_ms() - ahead->wide_ms > TIMEOUT_MS)
        return false;
    if (!freshness_of(directory)->is_deferred) {
        freshness_of(directory)->is_deferred = true;
        ahead->deferred = mem_grow(ahead->deferred, &ahead->deferred_capacity,
                                   ahead->deferred_count + 1, sizeof(void *));
        ahead->deferred[ahead->deferred_count++] = tree_hold(directory);
    }
    return true;
}

static void list_deferred(struct volume *volume, bool is_reachable)
{
    struct list_ahead *ahead = volume->list_ahead;
    struct lister *lister = lister_new(volume, ACCESS_QUIET);
    for (size_t i = 0; i < ahead->deferred_count; i++) {
        struct node *node = ahead->deferred[i];
        freshness_of(node)->is_deferred = false;
        if (is_reachable && remote_can_list(node) && !node->directory->listing &&
            !freshness_of(node)->is_listing)
            lister_require(lister, node);
        tree_release(node);
    }
    ahead->deferred_count = 0;
    if (lister->count == 0) {
        free(lister);
        return;
    }
    list_ahead_widen(lister, false);
    task_group_spawn(volume->tasks, lister_run, lister);
}

static void note_answer(const struct lister *lister, bool succeeded)
{
    struct volume *volume = lister->volume;
    volume->list_ahead->last_miss_ms = clock_ms();
    if (volume->list_ahead->wide == lister) {
        volume->list_ahead->wide = NULL;
        list_deferred(volume, succeeded && volume_is_live(volume));
    }
    if (succeeded && volume->list_ahead->readdir_streak > 1 && !volume->traits.guest &&
        remote_can_list(lister->nodes[0]))
        prefetch_plainly(lister->nodes[0]);
}

/* The longer a run of misses, the more of the tree each one brings. */
void list_ahead_widen(struct lister *lister, bool for_readdir)
{
    if (lister->nodes[0]->directory->listing && !(for_readdir && is_due(lister->nodes[0])))
        return;
    struct volume *volume = lister->volume;
    struct list_ahead *ahead = volume->list_ahead;
    if (ahead->wide && volume->traits.guest)
        return;
    const bool streak = clock_ms() - ahead->last_miss_ms < STREAK_MS;
    const size_t least = for_readdir ? READDIR_ENTRIES : LOOKUP_ENTRIES;
    ahead->extra_entries =
        SMALLER(LARGER(streak ? ahead->extra_entries * 4 : 0, least), (size_t)MOST_EXTRA_ENTRIES);
    ahead->readdir_streak = (streak ? ahead->readdir_streak : 0) + for_readdir;
    if (volume->model.tree.weight > PREFETCH_WEIGHT_LIMIT)
        return;
    lister->extra_entries = ahead->extra_entries;
    lister->ended = note_answer;
    ahead->wide = lister;
    ahead->wide_ms = clock_ms();
    if (!streak || !volume->traits.guest)
        return;
    struct node *found[OPTIONAL_DIRECTORIES];
    const size_t count = find_next_unlisted(lister->nodes[0], found, COUNT_OF(found));
    for (size_t i = 0; i < count; i++)
        lister_add(lister, found[i]);
}

void list_ahead_note_lookup(const struct dentry *name)
{
    struct volume *volume = volume_of(name->parent);
    if (!volume_is_live(volume) || !is_worth_prefetching(name) || !remote_can_list(name->node) ||
        list_ahead_defer(name->node))
        return;
    struct lister *lister = lister_new(volume, ACCESS_QUIET);
    lister_require(lister, name->node);
    list_ahead_widen(lister, false);
    task_group_spawn(volume->tasks, lister_run, lister);
}

void list_ahead_note_readdir(struct node *directory, const struct demand *demand)
{
    const struct volume *volume = volume_of(directory);
    if (!volume->traits.guest && volume->list_ahead->readdir_streak > 1 &&
        demand->started - volume->list_ahead->last_miss_ms < STREAK_MS &&
        remote_can_list(directory))
        prefetch_plainly(directory);
}
