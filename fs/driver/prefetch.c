#include "fs/driver/prefetch.h"

#include "fs/driver/content.h"
#include "fs/driver/fetch.h"

#include <string.h>

enum {
    SCAN_FROM_MISSES = 3,
    STREAK_MS = 1000,
    READDIR_MS = 100, /* a program that opens a file this soon after listing it is scanning */
    SMALL_WINDOW = 256 << 10,
    FIRST_WINDOW = 2 << 20, /* about what a fast link holds, once it is compressed */
    LAST_WINDOW = 32 << 20,
    BUNDLE_BYTES = 4 << 20,
    BUNDLE_FILES = 1024,
    FILE_COST = 512, /* so that a window of tiny files is bounded too */
    STEP_LIMIT = 100000,
    USED_SHARE = 16, /* one in so many fetched files must be opened, for windows to be large */
};

struct prefetch {
    uint32_t misses; /* in the present streak */
    int64_t last_ms;
    struct node *scope;   /* held: the lowest directory that holds all of them */
    struct node *trigger; /* held: when this is opened, the next window is due */
    struct node *missed;  /* held: the last of them */
    uint64_t window;
    uint64_t fetched; /* files, in this streak */
    uint64_t opened;
    int32_t reader; /* who last read a directory, and when */
    int64_t read_ms;
};

struct bundle {
    struct node *nodes[BUNDLE_FILES];
    size_t count;
    uint64_t bytes;
    /* Of the whole window. */
    const char *only_name; /* or NULL */
    uint64_t most;
    uint64_t total;
    size_t steps;
    struct node *trigger;
};

void prefetch_open(struct volume *volume)
{
    volume->prefetch = MEM_NEW(struct prefetch);
}

void prefetch_close(struct volume *volume)
{
    free(volume->prefetch);
}

static void replace_held(struct node **slot, struct node *node)
{
    tree_hold(node);
    tree_release(*slot);
    *slot = node;
}

static bool is_in_git(const struct dentry *name)
{
    return name->parent->names && strcmp(name->parent->names->name, ".git") == 0;
}

/* These are large, and a scan that is not in them already tends to skip them. */
static bool is_worth_entering(const struct dentry *name, const struct node *current)
{
    if (!name->node || !name->node->directory || name->moves)
        return false;
    const bool shunned = strcmp(name->name, "node_modules") == 0 ||
                         strcmp(name->name, ".git") == 0 ||
                         (is_in_git(name) && strcmp(name->name, "objects") == 0);
    return !shunned || tree_contains(name->node, current);
}

static bool is_wanted(const struct dentry *name)
{
    struct node *node = name->node;
    if (!node || node->type != FILE_REGULAR || node->size >= FILES_SMALL_MAX || node->claims ||
        node->names != name)
        return false;
    const struct content *content = node->file ? node->file->content : NULL;
    if (node->size == 0 || tree_revision(node) ||
        (content && (content->is_fetching || content->failed)))
        return false;
    const struct blob *blob = content_blob(node);
    return !blob || blob_has_gap(blob);
}

static void send_bundle(struct bundle *bundle)
{
    if (bundle->count > 0)
        fetch_ahead(bundle->nodes, bundle->count);
    bundle->count = bundle->bytes = 0;
}

/* Takes the scope's files after `from` in the order of a scan, and then those before it. */
static void take_from_scope(struct prefetch *prefetch, struct node *from, struct bundle *bundle)
{
    struct dentry *name = from->names;
    for (; bundle->steps < STEP_LIMIT && bundle->total < bundle->most; bundle->steps++) {
        name = tree_walk(prefetch->scope, name, name && is_worth_entering(name, from));
        if (name == from->names)
            break;
        if (!name || (bundle->only_name && strcmp(name->name, bundle->only_name) != 0) ||
            !is_wanted(name))
            continue;
        prefetch->fetched++;
        bundle->nodes[bundle->count++] = name->node;
        bundle->bytes += name->node->size;
        bundle->total += name->node->size + FILE_COST;
        if (bundle->total <= bundle->most / USED_SHARE || !bundle->trigger)
            bundle->trigger = name->node;
        if (bundle->count == BUNDLE_FILES || bundle->bytes >= BUNDLE_BYTES)
            send_bundle(bundle);
    }
    send_bundle(bundle);
}

/* A scan that has outrun one window is likely to leave its directory too. */
static void fetch_window(struct prefetch *prefetch, struct node *from, uint64_t most,
                         const char *only_name)
{
    const struct volume *volume = volume_of(from);
    if (volume_is_short_of_budget(volume) || cache_is_full(volume->host->cache))
        return;
    const bool widens = volume->traits.guest && prefetch->misses > SCAN_FROM_MISSES;
    struct bundle *bundle = MEM_NEW(struct bundle);
    bundle->most = most;
    bundle->only_name = only_name;
    take_from_scope(prefetch, from, bundle);
    while (widens && bundle->total < most && bundle->steps < STEP_LIMIT &&
           tree_parent(prefetch->scope)) {
        replace_held(&prefetch->scope, tree_parent(prefetch->scope));
        take_from_scope(prefetch, from, bundle);
    }
    if (bundle->total >= prefetch->window && !only_name)
        prefetch->window = SMALLER(prefetch->window * 4, (uint64_t)LAST_WINDOW);
    replace_held(&prefetch->trigger, only_name ? NULL : bundle->trigger);
    free(bundle);
}

void prefetch_note_readdir(const struct node *directory, const struct demand *demand)
{
    struct prefetch *prefetch = volume_of(directory)->prefetch;
    prefetch->reader = demand->pid;
    prefetch->read_ms = clock_ms();
}

/* As git goes from one .gitignore to the next, and wants nothing between them. */
static bool is_namesake(const struct node *node, const struct node *other)
{
    return other && other != node && other->names &&
           strcmp(other->names->name, node->names->name) == 0;
}

/* git goes on from one of its own small files to most of the others. */
static bool begins_scan(const struct prefetch *prefetch, const struct node *node,
                        const struct demand *demand)
{
    return volume_of(node)->traits.guest &&
           (is_in_git(node->names) ||
            (demand->pid == prefetch->reader && clock_ms() - prefetch->read_ms < READDIR_MS));
}

void prefetch_note_miss(struct node *node, const struct demand *demand)
{
    struct prefetch *prefetch = volume_of(node)->prefetch;
    const int64_t now = clock_ms();
    if (now - LARGER(prefetch->last_ms, volume_of(node)->fetched_ms) > STREAK_MS ||
        !prefetch->scope || tree_is_removed(prefetch->scope)) {
        prefetch->misses = 0;
        prefetch->fetched = prefetch->opened = 0;
        replace_held(&prefetch->missed, NULL);
        prefetch->window = FIRST_WINDOW;
        replace_held(&prefetch->scope, tree_parent(node));
        replace_held(&prefetch->trigger, NULL);
    }
    prefetch->last_ms = now;
    while (!tree_contains(prefetch->scope, node))
        replace_held(&prefetch->scope, tree_parent(prefetch->scope));
    if (begins_scan(prefetch, node, demand))
        prefetch->misses = LARGER(prefetch->misses, SCAN_FROM_MISSES - 1U);
    const bool is_used = prefetch->opened * USED_SHARE >= prefetch->fetched;
    if (++prefetch->misses >= SCAN_FROM_MISSES && is_namesake(node, prefetch->missed))
        fetch_window(prefetch, node, FIRST_WINDOW, node->names->name);
    else if (prefetch->misses >= SCAN_FROM_MISSES)
        fetch_window(prefetch, node, is_used ? prefetch->window : SMALL_WINDOW, NULL);
    replace_held(&prefetch->missed, node);
}

void prefetch_note_hit(struct node *node)
{
    struct prefetch *prefetch = volume_of(node)->prefetch;
    prefetch->opened++;
    if (node == prefetch->trigger && tree_contains(prefetch->scope, node))
        fetch_window(prefetch, node, prefetch->window, NULL);
}
