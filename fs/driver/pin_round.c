#include "fs/driver/pin_round.h"

#include "fs/driver/connectivity.h"
#include "fs/driver/content.h"
#include "fs/driver/fetch.h"
#include "fs/driver/freshness.h"
#include "fs/driver/layers.h"
#include "fs/driver/lister.h"
#include "fs/driver/pinner.h"
#include "fs/driver/reader.h"

#include <string.h>

enum {
    LISTED_AT_ONCE = 4096,
    BUNDLE_FILES = 1024,
    BUNDLE_BYTES = 4 << 20,
    BUNDLES_AT_ONCE = 3,
    WINDOW_BYTES = 8 << 20, /* of a large file, beyond which it is read ahead */
    LOOK_MS = 250,
};

static struct demand demand_of(const struct pin_round *pin_round)
{
    return volume_demand(pin_round->volume, pin_round->asker,
                         pin_round->asker ? DEMAND_WAKES : DEMAND_QUIET);
}

static bool can_ask(const struct task *task, const struct pin_round *pin_round)
{
    const struct volume *volume = pin_round->volume;
    const bool is_outdated =
        volume->pinner->is_due && (!pin_round->asker || !volume->pinner->paths.count);
    return !task_is_cancelled(task) && !is_outdated &&
           volume->connectivity < CONNECTIVITY_OFFLINE &&
           (pin_round->asker || !volume_is_asleep(volume));
}

static void wait_for_progress(struct task *task, const struct pin_round *pin_round)
{
    condition_wait(task, &pin_round->volume->progress, clock_ms() + LOOK_MS);
}

static void note_trouble(struct pin_round *pin_round, const struct node *node, const char *why)
{
    if (pin_round->trouble.code || tree_is_removed(node))
        return;
    char *path = tree_path(node);
    error_format(&pin_round->trouble, EIO, "%s: /%s is pinned but not all here: %s",
                 sandbox_title(pin_round->volume->sandbox), path, why);
    free(path);
}

/* ---- Listing */

/* Calls `visit` for the directories on the way to each path, and for all at and below it. */
static void walk(struct pin_round *pin_round, const struct strings *paths,
                 void (*visit)(struct pin_round *pin_round, struct node *node))
{
    for (size_t i = 0; i < paths->count; i++) {
        const char *rest = NULL;
        struct node *top = tree_descend(&pin_round->volume->model.tree, paths->items[i], &rest);
        if (top->directory || !*rest)
            visit(pin_round, top);
        for (struct node *above = top; (above = tree_parent(above));)
            visit(pin_round, above);
        for (struct dentry *name = NULL;
             !*rest && top->directory && (name = tree_walk(top, name, true));)
            if (name->node)
                visit(pin_round, name->node);
    }
}

static void add_node(struct pin_round *pin_round, struct node *node)
{
    pin_round->nodes =
        mem_grow(pin_round->nodes, &pin_round->capacity, pin_round->count + 1, sizeof(void *));
    pin_round->nodes[pin_round->count++] = tree_hold(node);
}

static void add_if_stale(struct pin_round *pin_round, struct node *node)
{
    if (node->directory && remote_can_list(node) && !freshness_is_watched(node) &&
        (node->directory->listing < LISTING_POLLED ||
         node->directory->asked < pin_round->volume->expired))
        add_node(pin_round, node);
}

/* A file may have several names, and pins may overlap. */
static void add_if_file(struct pin_round *pin_round, struct node *node)
{
    if (node->type != FILE_REGULAR || node->size == 0)
        return;
    struct content *content = content_of(node);
    if (content->pinned == pin_round->round)
        return;
    content->is_fully_cached &= content->pinned == pin_round->round - 1 && !pin_round->asker;
    content->pinned = pin_round->round;
    add_node(pin_round, node);
}

/* Returns whether it asked or waited for anything. Each directory is tried once after `since`. */
static bool list_some(struct task *task, struct pin_round *pin_round, uint64_t since)
{
    const struct demand demand = demand_of(pin_round);
    struct lister *lister = lister_new(pin_round->volume, volume_intent(&demand));
    bool is_awaited = false;
    for (size_t i = 0; i < pin_round->count && lister->count < LISTED_AT_ONCE; i++) {
        const struct freshness *freshness = freshness_of(pin_round->nodes[i]);
        if (freshness->failed > since)
            note_trouble(pin_round, pin_round->nodes[i], strerror(freshness->failure));
        else if (freshness->is_listing)
            is_awaited = true;
        else if (freshness->answered < since)
            lister_require(lister, pin_round->nodes[i]);
    }
    if (lister->count > 0) {
        connectivity_set_wake_reason(pin_round->volume, &demand);
        lister_run(task, lister);
        return true;
    }
    free(lister->nodes);
    free(lister);
    if (is_awaited)
        wait_for_progress(task, pin_round);
    return is_awaited;
}

static void check_paths(struct pin_round *pin_round, const struct strings *paths)
{
    const struct volume *volume = pin_round->volume;
    const char *title = sandbox_title(volume->sandbox);
    if (volume->connectivity >= CONNECTIVITY_OFFLINE)
        error_format(&pin_round->trouble, EIO,
                     "%s cannot be reached; what is pinned is fetched once it can", title);
    /* The newest pin is the one that was asked for. */
    const char *path = paths->count > 0 ? paths->items[paths->count - 1] : "";
    if (!pin_round->trouble.code && *path && !tree_lookup(&volume->model.tree, path))
        error_format(&pin_round->trouble, ENOENT, "%s has no /%s to pin; symlinks are not followed",
                     title, path);
}

void pin_round_list(struct task *task, struct pin_round *pin_round, const struct strings *paths)
{
    const uint64_t since = volume_tick(pin_round->volume);
    for (bool goes_on = true; goes_on && can_ask(task, pin_round);) {
        walk(pin_round, paths, add_if_stale);
        goes_on = list_some(task, pin_round, since);
        pin_round_free(pin_round);
    }
    if (pin_round->asker)
        check_paths(pin_round, paths);
    walk(pin_round, paths, add_if_file);
}

/* ---- Fetching */

static void rest(struct node *node)
{
    if (!node->file->opens && node->file->content->blob)
        blob_rest(node->file->content->blob);
}

/* What is being written is here, or has its turn once that has been sent. */
static bool is_at_rest(const struct node *node)
{
    return node->names && !content_is_local(node) && !layers_first(node) && !tree_revision(node) &&
           !tree_moving_name(node);
}

static bool is_wanted(struct node *node)
{
    const struct content *content = content_of(node);
    return is_at_rest(node) &&
           !(content->is_fully_cached && content->blob && !blob_has_gap(content->blob));
}

/* By the disk, since the cache may have evicted it before it was pinned. */
static bool is_here(struct node *node)
{
    struct blob *blob = content_blob(node);
    struct content *content = content_of(node);
    content->is_fully_cached = blob && blob_fd(blob) >= 0 && content_has(node, 0, node->size);
    rest(node);
    return content->is_fully_cached;
}

/* Returns the index after those that it has dealt with. */
static size_t send_bundle(struct pin_round *pin_round, size_t at)
{
    struct node **nodes = mem_alloc(BUNDLE_FILES, sizeof(void *));
    const size_t past = SMALLER(at + BUNDLE_FILES, pin_round->count);
    size_t count = 0;
    for (uint64_t bytes = 0; at < past && bytes < BUNDLE_BYTES; at++) {
        struct node *node = pin_round->nodes[at];
        if (node->size >= FILES_SMALL_MAX || content_of(node)->is_fetching || !is_wanted(node))
            continue;
        bytes += node->size;
        if (!is_here(node))
            nodes[count++] = node;
    }
    if (count > 0)
        fetch_ahead(nodes, count);
    free(nodes);
    return at;
}

/* If the file changes meanwhile, the next round is due anyway. */
static int fetch_window(struct task *task, struct pin_round *pin_round, struct node *node,
                        uint64_t offset)
{
    const struct demand demand = demand_of(pin_round);
    const uint64_t generation = node->file->generation;
    const uint64_t size = SMALLER(node->size - offset, (uint64_t)WINDOW_BYTES);
    int result = 0;
    while (can_ask(task, pin_round) && is_wanted(node) && node->file->generation == generation &&
           (result = reader_need_range(node, &demand, offset, size)) == DEMAND_WAIT)
        wait_for_progress(task, pin_round);
    return SMALLER(result, 0);
}

static void await_fetch(struct task *task, struct pin_round *pin_round, struct node *node)
{
    while (content_of(node)->is_fetching && !task_is_cancelled(task))
        wait_for_progress(task, pin_round);
}

/* No later mount believes what came while the file's stamp could still hide a change. */
static void confirm(struct task *task, struct pin_round *pin_round, struct node *node)
{
    const struct content *content = content_of(node);
    const uint64_t generation = node->file->generation;
    while (content->is_racy && content_is_racy(node) && node->file->generation == generation &&
           can_ask(task, pin_round))
        wait_for_progress(task, pin_round);
    if (content->is_racy && !content->is_fetching && can_ask(task, pin_round) && is_at_rest(node))
        fetch_start(node, ACCESS_QUIET);
    await_fetch(task, pin_round, node);
}

static void fetch_file(struct task *task, struct pin_round *pin_round, struct node *node,
                       uint64_t *done)
{
    const uint64_t before = *done;
    int result = 0;
    await_fetch(task, pin_round, node);
    for (uint64_t at = 0;
         at < node->size && result == 0 && is_wanted(node) && can_ask(task, pin_round);
         at += WINDOW_BYTES) {
        result = fetch_window(task, pin_round, node, at);
        *done = before + SMALLER(at + WINDOW_BYTES, node->size);
        if (*done < before + node->size)
            task_sleep(task, 1);
    }
    confirm(task, pin_round, node);
    *done = before + node->size;
    if (!is_wanted(node) || is_here(node))
        rest(node);
    else if (cache_is_full(pin_round->volume->host->cache))
        note_trouble(pin_round, node, "the cache's disk is full");
    else if (result < 0 && result != -ESTALE)
        note_trouble(pin_round, node, strerror(-result));
    else if (!can_ask(task, pin_round))
        note_trouble(pin_round, node, "the sandbox is asleep or cannot be reached");
    else if (pin_round->asker)
        note_trouble(pin_round, node, "it keeps changing");
}

void pin_round_fetch(struct task *task, struct pin_round *pin_round, uint64_t *done)
{
    size_t ends[BUNDLES_AT_ONCE] = {0}, sent = 0;
    for (size_t i = 0; i < pin_round->count && !task_is_cancelled(task); i++) {
        /* The next bundle goes when the oldest has been gone through. */
        while (ends[sent % BUNDLES_AT_ONCE] <= i && can_ask(task, pin_round) &&
               !cache_is_full(pin_round->volume->host->cache)) {
            const size_t first = LARGER(ends[(sent + BUNDLES_AT_ONCE - 1) % BUNDLES_AT_ONCE], i);
            ends[sent++ % BUNDLES_AT_ONCE] = send_bundle(pin_round, first);
        }
        fetch_file(task, pin_round, pin_round->nodes[i], done);
        if (i % BUNDLE_FILES == BUNDLE_FILES - 1)
            task_sleep(task, 1);
    }
}

void pin_round_free(struct pin_round *pin_round)
{
    while (pin_round->count > 0)
        tree_release(pin_round->nodes[--pin_round->count]);
    free(pin_round->nodes);
    pin_round->nodes = NULL;
    pin_round->capacity = 0;
}
