#include "fs/driver/pinner.h"

#include "client/sandbox/pins.h"
#include "core/base/text.h"
#include "fs/content/pinned.h"
#include "fs/driver/content.h"
#include "fs/driver/freshness.h"
#include "fs/driver/layers.h"
#include "fs/driver/pin_round.h"
#include "fs/driver/snapshot.h"

#include <string.h>
#include <xxhash.h>

enum {
    FIRST_PAUSE_MS = 200,
    LONGEST_PAUSE_MS = 5000,
    COST_SHARE = 4, /* it rests so many times as long as a round took */
    DISK_BLOCK = 4096,
};

/* A round is due when any of these has changed. */
struct news {
    uint64_t edition;
    uint64_t expired;
    enum connectivity connectivity;
};

static struct news news_of(const struct volume *volume)
{
    return (struct news){volume->model.edition, volume->expired, volume->connectivity};
}

static bool is_due(const struct volume *volume, struct news seen)
{
    const struct news now = news_of(volume);
    return volume->pinner->is_due || (volume->pinner->paths.count > 0 &&
                                      (now.edition != seen.edition || now.expired != seen.expired ||
                                       now.connectivity != seen.connectivity));
}

static uint64_t space_for(const struct node *node)
{
    const uint64_t size = SMALLER(node->size, UINT64_C(1) << 44);
    return (size + blocks_count(size) * sizeof(uint64_t) + DISK_BLOCK - 1) / DISK_BLOCK *
           DISK_BLOCK;
}

static int compare_sizes(const void *left, const void *right)
{
    const struct node *a = *(struct node *const *)left, *b = *(struct node *const *)right;
    return (a->size > b->size) - (a->size < b->size);
}

/* Leaves out the largest files, as far as that is needed. Returns whether all fit. */
static bool fit(struct volume *volume, struct pin_round *pin_round, uint64_t elsewhere)
{
    const uint64_t limit = cache_limit(volume->cache);
    uint64_t needed = elsewhere;
    for (size_t i = 0; i < pin_round->count; i++)
        needed += space_for(pin_round->nodes[i]);
    if (needed <= limit || pin_round->count == 0)
        return true;
    const double mebibyte = 1 << 20;
    error_format(
        &pin_round->trouble, EFBIG,
        "%s: what is pinned does not fit in the cache: it needs %.1f MiB, other sandboxes' "
        "pins take %.1f, and the cache has %.1f; pin less, or raise 'cache' under [mount] "
        "in the settings and mount again",
        sandbox_title(volume->sandbox), (double)(needed - elsewhere) / mebibyte,
        (double)elsewhere / mebibyte, (double)limit / mebibyte);
    qsort(pin_round->nodes, pin_round->count, sizeof(void *), compare_sizes);
    while (needed > limit && pin_round->count > 0) {
        needed -= space_for(pin_round->nodes[--pin_round->count]);
        content_of(pin_round->nodes[pin_round->count])->pinned = 0;
        tree_release(pin_round->nodes[pin_round->count]);
    }
    return false;
}

struct protection {
    const char *folder;
    uint64_t elsewhere;
    struct pinned pinned;
    struct error error;
    int result;
};

static void measure_elsewhere(void *argument)
{
    struct protection *protection = argument;
    protection->elsewhere = pinned_elsewhere(protection->folder);
}

static void store_list(void *argument)
{
    struct protection *protection = argument;
    protection->result = pinned_store(&protection->pinned, protection->folder, &protection->error);
}

/* A file that is yet to be fetched will have its stamp for a key. */
static void protect(struct task *task, struct volume *volume, struct pin_round *pin_round)
{
    struct protection protection = {.folder = cache_folder_path(volume->cache)};
    struct pinned *pinned = &protection.pinned;
    for (size_t i = 0; i < pin_round->count; i++) {
        struct node *node = pin_round->nodes[i];
        /* After a remount the stamp does not lead to what a pending write builds on. */
        const struct blob *blob = layers_first(node) ? content_blob(node) : content_of(node)->blob;
        pinned_add(pinned, blob ? blob_key(blob) : node->stamp);
        pinned->bytes += space_for(node);
    }
    const uint64_t hash = XXH3_64bits(pinned->keys, pinned->count * sizeof *pinned->keys);
    if (hash != volume->pinner->protected)
        task_offload(task, store_list, &protection);
    if (protection.result < 0)
        pin_round->trouble = protection.error;
    else
        volume->pinner->protected = hash;
    pinned_free(pinned);
}

static void play_round(struct task *task, struct volume *volume, int32_t asker)
{
    struct pinner *pinner = volume->pinner;
    struct pin_round pin_round = {.volume = volume, .asker = asker, .round = ++pinner->round};
    struct protection others = {.folder = cache_folder_path(volume->cache)};
    pinner->done = pinner->total = 0;
    task_offload(task, measure_elsewhere, &others);
    pin_round_list(task, &pin_round, &pinner->paths);
    /* A new pin that does not fit is taken back, and must not displace the others meanwhile. */
    if (fit(volume, &pin_round, others.elsewhere) || !asker) {
        for (size_t i = 0; i < pin_round.count; i++)
            pinner->total += pin_round.nodes[i]->size;
        protect(task, volume, &pin_round);
        pin_round_fetch(task, &pin_round, &pinner->done);
        protect(task, volume, &pin_round);
    }
    if (asker)
        snapshot_save(volume);
    pinner->trouble = pin_round.trouble;
    pin_round_free(&pin_round);
}

static void run(struct task *task, void *argument)
{
    struct volume *volume = argument;
    struct pinner *pinner = volume->pinner;
    struct news seen = {0};
    while (!task_is_cancelled(task)) {
        if (!is_due(volume, seen)) {
            condition_wait(task, &volume->progress, CLOCK_NEVER);
            continue;
        }
        const int64_t began = clock_ms();
        const int32_t asker = pinner->asker;
        pinner->asker = 0;
        pinner->is_due = false;
        if (asker)
            freshness_expire(volume);
        seen = news_of(volume);
        play_round(task, volume, asker);
        pinner->is_asked = pinner->asker != 0;
        const int64_t pause = FIRST_PAUSE_MS + (clock_ms() - began) * COST_SHARE;
        const int64_t deadline = clock_ms() + SMALLER(pause, (int64_t)LONGEST_PAUSE_MS);
        while (!pinner->is_due && condition_wait(task, &volume->progress, deadline) == 0)
            continue;
    }
    pinner->task = NULL;
    pinner->is_asked = false;
}

static bool are_same(const struct strings *a, const struct strings *b)
{
    for (size_t i = 0; i < a->count && a->count == b->count; i++)
        if (!text_equals(a->items[i], b->items[i]))
            return false;
    return a->count == b->count;
}

/* A round that is still listing has not marked its files yet. */
bool pinner_has(const struct volume *volume, uint64_t round)
{
    return round > 0 && round + 1 >= volume->pinner->round;
}

bool pinner_load(struct volume *volume)
{
    struct pinner *pinner = volume->pinner;
    struct strings paths = {0};
    if (volume->is_hidden || volume->connectivity == CONNECTIVITY_GONE ||
        pins_load(volume->sandbox, &paths, NULL) < 0 || are_same(&paths, &pinner->paths)) {
        strings_free(&paths);
        return false;
    }
    strings_free(&pinner->paths);
    pinner->paths = paths;
    pinner->is_due = true;
    return true;
}

void pinner_start(struct volume *volume)
{
    if (!volume->pinner->task)
        volume->pinner->task = task_group_spawn(volume->tasks, run, volume);
    volume_advance(volume);
}

void pinner_ask(struct volume *volume, int32_t pid)
{
    pinner_load(volume);
    volume->pinner->asker = pid;
    volume->pinner->is_asked = volume->pinner->is_due = true;
    pinner_start(volume);
}
