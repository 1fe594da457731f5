#include "fs/volume/fetch.h"

#include "core/base/file.h"
#include "core/base/random.h"
#include "fs/store/cache.h"
#include "fs/volume/content.h"
#include "fs/volume/listing.h"
#include "fs/volume/merge.h"
#include "fs/volume/prefetch.h"
#include "fs/volume/reach.h"
#include "fs/volume/recheck.h"

struct job {
    struct volume *volume;
    enum access_intent intent;
    struct fetch_claim *claims;
    bool *answered;
    size_t count;
};

struct fetch_claim fetch_claim(struct node *node, bool awaited)
{
    return (struct fetch_claim){
        .node = tree_hold(node),
        .path = tree_path(node),
        .generation = content_file(node)->generation,
        .asked = tree_tick(node->tree),
        .awaited = awaited,
    };
}

void fetch_claim_end(struct task *task, struct fetch_claim *claim)
{
    struct node *node = claim->node;
    if (claim->serving) {
        volume_advance(volume_of(node));
        task_yield(task);
        node->file->serving--;
        for (struct dentry *name = node->names; name; name = name->next_name)
            merge_settle_doubt(name);
    }
    tree_release(node);
    free(claim->path);
}

static bool still_holds(const struct fetch_claim *claim)
{
    const struct node *node = claim->node;
    return !node->file->revision && node->file->place != CONTENT_SAVED &&
           node->file->saved < claim->asked &&
           tree_resolve(node->tree, claim->path, claim->asked) == node;
}

static bool reconcile(struct fetch_claim *claim, const struct file_entry *entry)
{
    struct node *node = claim->node;
    if (!still_holds(claim))
        return false;
    if (entry->type == FILE_ABSENT)
        return node->file->generation == claim->generation;
    if (entry->stamp == node->stamp)
        return entry->size == node->size;
    if (node->file->generation != claim->generation && entry->ctime <= node->ctime) {
        /* A later change has overtaken it. A reader takes it all the same, or might never get any.
         */
        if (!claim->awaited)
            return false;
        recheck_directory(tree_parent(node));
    }
    merge_read_file(node, entry);
    return true;
}

bool fetch_claim_accept(struct fetch_claim *claim, const struct file_entry *entry)
{
    if (!reconcile(claim, entry))
        return false;
    claim->serving = claim->awaited;
    claim->node->file->serving += claim->serving;
    return true;
}

void fetch_claim_fail(const struct fetch_claim *claim, int failure)
{
    struct volume *volume = volume_of(claim->node);
    if (!still_holds(claim))
        return;
    if (failure == ENOENT || failure == ENOTDIR || failure == EINVAL || failure == EISDIR ||
        failure == EFBIG) {
        recheck_path(volume, claim->path);
        failure = ESTALE;
    }
    claim->node->file->failure = failure;
    claim->node->file->failed = tree_tick(&volume->tree);
}

/* The endpoints say nothing about a file but its bytes. */
static void take_unlabelled(const struct fetch_claim *claim, uint64_t size)
{
    struct node *node = claim->node;
    if (size == node->size) {
        node->file->pages_valid = node->file->seen_is_current = false;
        return;
    }
    content_drop(node);
    content_take_size(node, size);
    node->stamp = 0;
    /* A listing that was asked for earlier would bring the old size back under a reader. */
    node->names->touched = LARGER(node->names->touched, claim->asked);
    tree_parent(node)->directory->checked_ms = 0;
    volume_stale(node);
}

static void take_content(const struct job *job, struct fetch_claim *claim,
                         const struct files_content *content)
{
    struct node *node = claim->node;
    const bool unlabelled = content->entry.type == FILE_ABSENT;
    const bool demanded = job->intent != ACCESS_PREFETCH;
    if (content->refusal && demanded)
        fetch_claim_fail(claim, content->refusal);
    if (content->refusal || (!demanded && unlabelled && content->size != node->size) ||
        !fetch_claim_accept(claim, &content->entry))
        return;
    if (unlabelled)
        take_unlabelled(claim, content->size);
    const uint64_t key = content_new_key(node);
    const int result = cache_store(job->volume->cache_folder, key, content->data, content->size);
    cache_grew(job->volume->host->cache, content->size);
    if (result == 0)
        content_take_cached(node, key);
    else
        fetch_claim_fail(claim, -result);
}

static void on_fetched(void *context, const struct files_content *content)
{
    struct job *job = context;
    struct fetch_claim *claim = &job->claims[content->index];
    if (job->answered[content->index])
        return;
    job->answered[content->index] = true;
    take_content(job, claim, content);
    claim->node->file->fetching = false;
    volume_advance(job->volume);
}

static int fetch_small(struct task *task, struct job *job, const struct access *access,
                       struct error *error)
{
    const char **paths = mem_alloc(job->count, sizeof *paths);
    for (size_t i = 0; i < job->count; i++)
        paths[i] = job->claims[i].path;
    const int result =
        files_fetch(task, job->volume->files, access, paths, job->count, on_fetched, job, error);
    free(paths);
    return result;
}

static int fetch_large(struct task *task, struct job *job, const struct access *access,
                       struct error *error)
{
    struct volume *volume = job->volume;
    struct fetch_claim *claim = job->claims;
    const uint64_t key = random_u64();
    struct files_range range = {.path = claim->path, .fd = cache_create(volume->cache_folder, key)};
    int result = 0;
    if (range.fd < 0)
        range.refusal = -range.fd;
    else
        result = files_read(task, volume->files, access, &range, error);
    if (range.fd >= 0)
        file_close(&range.fd);
    if (range.refusal)
        fetch_claim_fail(claim, range.refusal);
    if (result == 0 && !range.refusal && fetch_claim_accept(claim, &range.entry)) {
        take_unlabelled(claim, range.received);
        content_take_cached(claim->node, key);
        content_confirm(claim->node, claim->node->stamp, 0);
        cache_grew(volume->host->cache, range.received);
    } else {
        cache_remove(volume->cache_folder, key);
    }
    claim->node->file->fetching = false;
    job->answered[0] = result == 0;
    return result;
}

static void run_job(struct task *task, void *argument)
{
    struct job *job = argument;
    struct volume *volume = job->volume;
    const struct access access = reach_access(volume, job->intent);
    const bool demanded = job->intent != ACCESS_PREFETCH;
    const bool large = demanded && job->claims[0].node->size >= FILES_SMALL_MAX;
    struct error error = {0};
    int result = reach_contact(task, volume, &access, &error);
    /* This may have been the first contact, and have shown that the file can go by range. */
    const bool needless = large && volume->traits.guest;
    if (result == 0 && !needless)
        result = large ? fetch_large(task, job, &access, &error)
                       : fetch_small(task, job, &access, &error);
    const int failure = demanded ? reach_learn(volume, result, &error) : 0;
    for (size_t i = 0; i < job->count; i++) {
        if (!job->answered[i])
            job->claims[i].node->file->fetching = false;
        if (!job->answered[i] && demanded && (failure || (result == 0 && !needless)))
            fetch_claim_fail(&job->claims[i], failure ? failure : EIO);
        fetch_claim_end(task, &job->claims[i]);
    }
    prefetch_note_arrival(volume);
    volume_advance(volume);
    free(job->claims);
    free(job->answered);
    free(job);
}

static void start_job(struct node *const *nodes, size_t count, enum access_intent intent)
{
    struct job *job = MEM_NEW(struct job);
    *job = (struct job){
        .volume = volume_of(nodes[0]),
        .intent = intent,
        .claims = mem_alloc(count, sizeof *job->claims),
        .answered = mem_alloc(count, sizeof *job->answered),
        .count = count,
    };
    for (size_t i = 0; i < count; i++) {
        job->claims[i] = fetch_claim(nodes[i], intent != ACCESS_PREFETCH);
        nodes[i]->file->fetching = true;
        nodes[i]->file->asked_ms = clock_ms();
    }
    task_group_spawn(job->volume->tasks, run_job, job);
}

void fetch_ahead(struct node *const *nodes, size_t count)
{
    start_job(nodes, count, ACCESS_PREFETCH);
}

int fetch_need(struct node *node, const struct demand *demand)
{
    struct volume *volume = volume_of(node);
    const struct file *file = node->file;
    if (tree_is_removed(node))
        return -ESTALE;
    if (file->failed > demand->since)
        return -file->failure;
    if (volume->traits.size_max && node->size > volume->traits.size_max)
        return -EFBIG;
    const int result = listing_need_settled(node, demand);
    if (result != 0)
        return result;
    if (!file->fetching && !demand->passive) {
        reach_blame(volume, demand);
        start_job(&node, 1, ACCESS_WAKES);
        prefetch_note_miss(node);
    }
    return reach_wait(volume, demand);
}

bool fetch_again(struct node *node)
{
    const struct demand passive = {.passive = true};
    if (!node->file->fetching && node->names && listing_need_settled(node, &passive) == 0)
        start_job(&node, 1, ACCESS_QUIET);
    return node->file->fetching;
}
