#include "fs/driver/ranges.h"

#include "core/base/file.h"
#include "fs/driver/content.h"
#include "fs/driver/fetch.h"
#include "fs/driver/reach.h"

#include <sys/mman.h>

enum {
    CALM_MS = 500,     /* without a change, before it is worth reading ahead */
    FIRST_WINDOW = 4,  /* in blocks */
    LAST_WINDOW = 128, /* the most that one job fetches */
    JOBS_AHEAD = 3,    /* at once */
};

struct job {
    struct read_query query;
    struct ranges *ranges;
    size_t first;
    size_t count;
    enum access_intent intent;
};

static struct blob *blob_of(struct node *node)
{
    struct blob *blob = content_blob(node);
    return blob && blob_size(blob) == node->size ? blob : content_new_blob(node);
}

static struct ranges *ranges_of(struct node *node)
{
    blob_of(node);
    struct content *content = content_of(node);
    if (!content->ranges) {
        content->ranges = mem_alloc(1, sizeof(struct ranges) + blocks_count(node->size) + 1);
        content->ranges->references = 1;
    }
    return content->ranges;
}

/* The file may have changed meanwhile: then the bytes are the first of its new content. */
static int take_range(struct job *job, const struct files_range *range)
{
    struct node *node = job->query.node;
    const uint64_t generation = node->file->generation;
    if (!remote_take_read(&job->query, &range->entry, 0))
        return 0;
    const bool is_same =
        generation == node->file->generation && generation == job->query.generation;
    const uint64_t end = SMALLER(range->offset + range->received, node->size);
    if (end <= range->offset)
        return is_same ? EIO : 0;
    const size_t length = end - range->offset;
    void *bytes = mmap(NULL, length, PROT_READ, MAP_SHARED, range->fd, (off_t)range->offset);
    if (bytes == MAP_FAILED)
        return errno;
    struct blob *blob = blob_of(node);
    const int result = blob_write(blob, range->offset, bytes, length, job->query.awaited);
    munmap(bytes, length);
    if (result < 0)
        return job->query.awaited ? -result : 0;
    return is_same && !blob_has_block(blob, job->first) ? EIO : 0;
}

static void run_job(struct task *task, void *argument)
{
    struct job *job = argument;
    struct node *node = job->query.node;
    struct volume *volume = volume_of(node);
    const struct access access = reach_access(volume, job->intent);
    /* Until the bytes are known to be of this version they must not touch its blob. */
    struct files_range range = {
        .path = job->query.path,
        .offset = (uint64_t)job->first * BLOCK_SIZE,
        .size = (uint64_t)job->count * BLOCK_SIZE,
        .fd = memfd_create("range", MFD_CLOEXEC),
    };
    range.refusal = range.fd < 0 ? errno : 0;
    struct error error = {0};
    int result = reach_contact(task, volume, &access, &error);
    const bool possible = result == 0 && volume->traits.guest && range.fd >= 0;
    if (possible)
        result = files_read(task, volume->files, &access, &range, &error);
    int failure = range.refusal ? range.refusal : reach_learn(volume, result, &error);
    for (size_t block = job->first; block < job->first + job->count; block++)
        job->ranges->coming[block] = false;
    if (possible && result == 0 && !failure)
        failure = take_range(job, &range);
    if (result == FILES_ASLEEP && job->query.awaited && job->intent == ACCESS_QUIET)
        failure = EIO;
    if (failure)
        fetch_note_failure(&job->query, failure);
    file_close(&range.fd);
    job->ranges->jobs--;
    content_of(node)->range_jobs--;
    content_release_ranges(job->ranges);
    fetch_end_query(task, &job->query);
    volume_advance(volume);
    free(job);
}

static bool is_missing(struct node *node, size_t block)
{
    const struct content *content = content_of(node);
    return !content->ranges->coming[block] && !blob_has_block(content->blob, block);
}

/* Fetches the missing blocks from `first` on. Returns the block after them. */
static size_t start_job(struct node *node, size_t first, size_t most, enum access_intent intent,
                        bool awaited)
{
    struct ranges *ranges = content_of(node)->ranges;
    struct job *job = MEM_NEW(struct job);
    *job = (struct job){remote_ask_read(node, awaited), ranges, first, 0, intent};
    while (job->count < most && first + job->count < blocks_count(node->size) &&
           is_missing(node, first + job->count))
        ranges->coming[first + job->count++] = true;
    ranges->references++;
    ranges->jobs++;
    content_of(node)->range_jobs++;
    task_group_spawn(volume_of(node)->tasks, run_job, job);
    return first + job->count;
}

static void read_ahead(struct node *node, size_t first, size_t past)
{
    struct ranges *ranges = content_of(node)->ranges;
    if (first < ranges->run_start || first > ranges->run_end || ranges->window == 0) {
        ranges->run_start = first;
        ranges->run_end = past;
        ranges->window = FIRST_WINDOW;
        return;
    }
    ranges->run_end = LARGER(ranges->run_end, past);
    /* It goes ahead by no more than a multiple of what has been read. */
    const size_t reach = SMALLER((past - ranges->run_start) * 16, (size_t)LAST_WINDOW * JOBS_AHEAD);
    while (past - ranges->run_start > FIRST_WINDOW && ranges->jobs < JOBS_AHEAD &&
           ranges->run_end < SMALLER(past + reach, blocks_count(node->size))) {
        if (!is_missing(node, ranges->run_end)) {
            ranges->run_end++;
            continue;
        }
        ranges->window = SMALLER(ranges->window * 4, (size_t)LAST_WINDOW);
        ranges->run_end = start_job(node, ranges->run_end, ranges->window, ACCESS_QUIET, false);
    }
}

void ranges_fetch(struct node *node, const struct demand *demand, uint64_t offset, uint64_t size)
{
    struct volume *volume = volume_of(node);
    struct ranges *ranges = ranges_of(node);
    const struct content *content = content_of(node);
    /* A file that keeps changing would otherwise be asked for again at each change. */
    if (content->range_jobs > ranges->jobs)
        return;
    const size_t first = offset / BLOCK_SIZE;
    const size_t past = blocks_count(SMALLER(offset + size, node->size));
    const bool whole = offset == 0 && size >= node->size;
    ranges->needed_whole |= whole;
    /* So that a file which is larger than the cache does not empty it. */
    const bool is_full = blob_bytes_present(content->blob) >= cache_limit(volume->cache) / 2;
    if (is_full && !ranges->needed_whole && ranges->jobs == 0 &&
        !blob_has(content->blob, offset, size)) {
        blob_clear(content->blob);
        ranges->window = 0;
    }
    for (size_t block = first; block < past && (!whole || ranges->jobs < JOBS_AHEAD); block++) {
        if (!is_missing(node, block))
            continue;
        reach_blame(volume, demand);
        start_job(node, block,
                  SMALLER(LARGER(past - block, (size_t)FIRST_WINDOW), (size_t)LAST_WINDOW),
                  volume_intent(demand), true);
    }
    if (!whole && !is_full && volume->reach == REACH_AWAKE && !cache_is_full(volume->host->cache) &&
        clock_ms() - content->overtaken_ms > CALM_MS)
        read_ahead(node, first, past);
}
