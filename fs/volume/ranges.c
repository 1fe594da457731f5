#include "fs/volume/ranges.h"

#include "core/base/file.h"
#include "core/base/random.h"
#include "fs/store/cache.h"
#include "fs/volume/content.h"
#include "fs/volume/fetch.h"
#include "fs/volume/listing.h"
#include "fs/volume/reach.h"

#include <fcntl.h>
#include <string.h>
#include <unistd.h>

enum {
    CALM_MS = 500, /* without a change, before it is worth reading ahead */
    BLOCK = 64 << 10,
    FIRST_WINDOW = 4,      /* in blocks */
    LAST_WINDOW = 128,     /* the most that one job fetches */
    JOBS_AHEAD = 3,        /* at once */
    PRESENT_LIMIT = 16384, /* blocks kept of a file that is not needed whole */
};

enum block_state { BLOCK_MISSING, BLOCK_COMING, BLOCK_PRESENT };

struct partial {
    uint32_t references;
    int fd;
    uint8_t *blocks;
    size_t count;
    size_t present;
    uint32_t jobs;
    bool needed_whole;
    size_t window;
    size_t run_start; /* the blocks that the reader is going through, */
    size_t run_end;   /* as far as they have been asked for */
};

struct job {
    struct fetch_claim claim;
    struct partial *partial;
    size_t first;
    size_t count;
    enum access_intent intent;
};

void ranges_release(struct partial *partial)
{
    if (!partial || --partial->references > 0)
        return;
    file_close(&partial->fd);
    free(partial->blocks);
    free(partial);
}

void ranges_rest(struct partial *partial)
{
    if (partial && partial->jobs == 0)
        file_close(&partial->fd);
}

static size_t blocks_for(uint64_t bytes)
{
    return (bytes + BLOCK - 1) / BLOCK;
}

static int begin_partial(struct node *node)
{
    struct file *file = node->file;
    if (node->size > RANGES_SIZE_LIMIT)
        return -EFBIG;
    if (file->partial && file->partial->fd < 0 &&
        (file->partial->fd = cache_reopen(volume_of(node)->cache_folder, file->key)) < 0) {
        ranges_release(file->partial);
        file->partial = NULL;
    }
    if (!file->partial) {
        const uint64_t key = random_u64();
        const int fd = cache_create(volume_of(node)->cache_folder, key);
        if (fd < 0)
            return fd;
        file_close(&file->fd);
        file->place = CONTENT_PARTIAL;
        file->key = key;
        file->partial = MEM_NEW(struct partial);
        *file->partial =
            (struct partial){.references = 1, .fd = fd, .count = blocks_for(node->size)};
        file->partial->blocks = mem_alloc(file->partial->count + 1, 1);
    }
    if (file->fd < 0 && (file->fd = fcntl(file->partial->fd, F_DUPFD_CLOEXEC, 0)) < 0)
        return -errno;
    return 0;
}

static void complete(struct node *node)
{
    struct file *file = node->file;
    ranges_release(file->partial);
    file->partial = NULL;
    file->place = CONTENT_CACHED;
    content_confirm(node, node->stamp, 0);
}

/* The file may have changed meanwhile: then the bytes are the first of its new content. */
static int take_range(struct job *job, const struct files_range *range)
{
    struct node *node = job->claim.node;
    if (!fetch_claim_accept(&job->claim, &range->entry) || content_is_whole(node))
        return 0;
    int result = begin_partial(node);
    struct partial *partial = node->file->partial;
    const uint64_t end = SMALLER(range->offset + range->received, node->size);
    if (result == 0 && partial != job->partial && end > range->offset)
        result = cache_copy(job->partial->fd, partial->fd, range->offset, end - range->offset);
    if (result < 0)
        return -result;
    const size_t past = end == node->size ? partial->count : end / BLOCK;
    for (size_t block = job->first; block < past; block++) {
        partial->present += partial->blocks[block] != BLOCK_PRESENT;
        partial->blocks[block] = BLOCK_PRESENT;
    }
    const bool fruitless = partial == job->partial && past <= job->first;
    if (partial->present == partial->count)
        complete(node);
    return fruitless ? EIO : 0;
}

static void run_job(struct task *task, void *argument)
{
    struct job *job = argument;
    struct volume *volume = volume_of(job->claim.node);
    const struct access access = reach_access(volume, job->intent);
    struct files_range range = {
        .path = job->claim.path,
        .offset = (uint64_t)job->first * BLOCK,
        .size = (uint64_t)job->count * BLOCK,
        .fd = job->partial->fd,
    };
    struct error error = {0};
    int result = reach_contact(task, volume, &access, &error);
    const bool possible = result == 0 && volume->traits.guest;
    if (possible)
        result = files_read(task, volume->files, &access, &range, &error);
    if (result == -ENOSPC)
        range.refusal = ENOSPC;
    int failure = range.refusal ? range.refusal : reach_learn(volume, result, &error);
    for (size_t block = job->first; block < job->first + job->count; block++)
        if (job->partial->blocks[block] == BLOCK_COMING)
            job->partial->blocks[block] = BLOCK_MISSING;
    if (possible && result == 0 && !failure)
        failure = take_range(job, &range);
    if (failure)
        fetch_claim_fail(&job->claim, failure);
    cache_grew(volume->host->cache, range.received);
    job->partial->jobs--;
    job->claim.node->file->range_jobs--;
    ranges_release(job->partial);
    if (!job->claim.node->file->opens && !job->claim.node->file->spare_body)
        content_close(job->claim.node);
    fetch_claim_end(task, &job->claim);
    volume_advance(volume);
    free(job);
}

/* Fetches the missing blocks from `first` on. Returns the block after them. */
static size_t start_job(struct node *node, size_t first, size_t most, enum access_intent intent)
{
    struct partial *partial = node->file->partial;
    struct job *job = MEM_NEW(struct job);
    *job = (struct job){fetch_claim(node, intent == ACCESS_WAKES), partial, first, 0, intent};
    while (job->count < most && first + job->count < partial->count &&
           partial->blocks[first + job->count] == BLOCK_MISSING)
        partial->blocks[first + job->count++] = BLOCK_COMING;
    partial->references++;
    partial->jobs++;
    node->file->range_jobs++;
    task_group_spawn(volume_of(node)->tasks, run_job, job);
    return first + job->count;
}

static void read_ahead(struct node *node, size_t first, size_t past)
{
    struct partial *partial = node->file->partial;
    if (first < partial->run_start || first > partial->run_end || partial->window == 0) {
        partial->run_start = first;
        partial->run_end = past;
        partial->window = FIRST_WINDOW;
        return;
    }
    partial->run_end = LARGER(partial->run_end, past);
    /* It goes ahead by no more than a multiple of what has been read. */
    const size_t reach =
        SMALLER((past - partial->run_start) * 16, (size_t)LAST_WINDOW * JOBS_AHEAD);
    while (past - partial->run_start > FIRST_WINDOW && partial->jobs < JOBS_AHEAD &&
           partial->run_end < SMALLER(past + reach, partial->count)) {
        if (partial->blocks[partial->run_end] != BLOCK_MISSING) {
            partial->run_end++;
            continue;
        }
        partial->window = SMALLER(partial->window * 4, (size_t)LAST_WINDOW);
        partial->run_end = start_job(node, partial->run_end, partial->window, ACCESS_QUIET);
    }
}

static void make_room(struct partial *partial)
{
    if (partial->needed_whole || partial->present < PRESENT_LIMIT || partial->jobs > 0 ||
        ftruncate(partial->fd, 0) < 0)
        return;
    memset(partial->blocks, BLOCK_MISSING, partial->count);
    partial->present = partial->window = 0;
}

int ranges_need_reach(struct node *node, const struct demand *demand)
{
    if (node->size > RANGES_SIZE_LIMIT)
        return -EFBIG;
    const struct volume *volume = volume_of(node);
    return volume->reach == REACH_OFFLINE && !node->file->partial ? reach_wait(volume, demand) : 0;
}

static bool is_present(const struct partial *partial, size_t first, size_t past)
{
    while (first < past && partial->blocks[first] == BLOCK_PRESENT)
        first++;
    return first >= past;
}

int ranges_need(struct node *node, const struct demand *demand, uint64_t offset, uint64_t size)
{
    struct volume *volume = volume_of(node);
    const struct file *file = node->file;
    int result = begin_partial(node);
    if (result < 0)
        return result;
    struct partial *partial = file->partial;
    const size_t first = offset / BLOCK, past = SMALLER(blocks_for(offset + size), partial->count);
    const bool whole = offset == 0 && size >= node->size;
    partial->needed_whole |= whole;
    make_room(partial);

    const bool present = is_present(partial, first, past);
    result = tree_is_removed(node) ? -ESTALE : listing_need_settled(node, demand);
    if (result == 0 && file->failed > demand->since)
        result = -file->failure;
    /* A file that keeps changing would otherwise be asked for again at each change. */
    if (result == 0 && file->range_jobs > partial->jobs)
        result = reach_wait(volume, demand);
    if (result != 0)
        return present ? 0 : result;

    if (!present)
        reach_blame(volume, demand);
    for (size_t block = first; block < past && (!whole || partial->jobs < JOBS_AHEAD); block++)
        if (partial->blocks[block] == BLOCK_MISSING)
            start_job(node, block,
                      SMALLER(LARGER(past - block, (size_t)FIRST_WINDOW), (size_t)LAST_WINDOW),
                      ACCESS_WAKES);
    if (!whole && partial->present < PRESENT_LIMIT && volume->reach == REACH_AWAKE &&
        clock_ms() - file->overtaken_ms > CALM_MS)
        read_ahead(node, first, past);
    return present ? 0 : reach_wait(volume, demand);
}
