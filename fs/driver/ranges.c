#include "fs/driver/ranges.h"

#include "core/base/file.h"
#include "fs/driver/connectivity.h"
#include "fs/driver/content.h"
#include "fs/driver/fetch.h"
#include "fs/driver/layers.h"
#include "fs/driver/pinner.h"
#include "fs/model/revision.h"

#include <string.h>
#include <sys/mman.h>

enum {
    CALM_MS = 500,     /* without a change, before it is worth reading ahead */
    FIRST_WINDOW = 4,  /* in blocks */
    LAST_WINDOW = 128, /* the most that one job fetches */
    JOBS_AHEAD = 3,    /* at once */
    PASSING_SHARE = 8, /* of the cache, for a file that is not kept */
    COMPARED_PER_FETCHED = FILES_HASHES_MAX / LAST_WINDOW,
};

_Static_assert((int)BLOCK_SIZE == (int)FILES_BLOCK_SIZE, "the guest hashes the cache's blocks");

enum need { NEED_NOTHING, NEED_HASH, NEED_BYTES };

struct job {
    struct read_query query;
    struct ranges *ranges;
    size_t first;
    size_t count;
    enum need need;
    enum access_intent intent;
};

static struct blob *blob_of(struct node *node)
{
    struct blob *blob = content_blob(node);
    return blob && blob_size(blob) == layers_base_size(node) ? blob : content_inherit_blob(node);
}

static struct ranges *ranges_of(struct node *node)
{
    const size_t count = blocks_count(blob_size(blob_of(node)));
    struct content *content = content_of(node);
    if (!content->ranges) {
        content->ranges = mem_alloc(1, sizeof(struct ranges) + count + 1);
        content->ranges->references = 1;
    }
    return content->ranges;
}

/* Whether it was asked for the base of the ranged revision that the file has now. */
static bool is_for_revision(const struct read_query *query)
{
    const struct node *node = query->node;
    return revision_is(node, REVISION_RANGED) && !node->file->writes.first &&
           node->file->edited < query->asked && node->file->generation == query->generation &&
           tree_resolve(node->tree, query->path, query->asked) == node;
}

static void note_failure(const struct read_query *query, int failure)
{
    if (!is_for_revision(query)) {
        fetch_note_failure(query, failure);
        return;
    }
    content_of(query->node)->failure = failure == ENOENT ? ESTALE : failure;
    content_of(query->node)->failed = tree_tick(query->node->tree);
}

/* A revision cannot follow the sandbox, so another version's bytes would tear it. */
static bool is_accepted(struct job *job, const struct files_range *range)
{
    const struct file_entry *entry = &range->entry;
    const struct node *node = job->query.node;
    if (!is_for_revision(&job->query))
        return remote_take_read(&job->query, entry, 0);
    const struct revision *revision = tree_revision(node);
    const bool is_base = !range->is_torn && entry->size == revision->size_before &&
                         (entry->stamp == node->stamp || entry->mtime == revision->mtime_before);
    if (!is_base)
        note_failure(&job->query, ESTALE);
    return is_base;
}

/* Without an answer the blocks are fetched. */
static void take_hashes(struct job *job, const struct files_range *range)
{
    struct node *node = job->query.node;
    const bool is_answered = range->entry.type == FILE_REGULAR;
    if (is_answered ? !is_accepted(job, range) : content_of(node)->ranges != job->ranges)
        return;
    struct blob *blob = blob_of(node);
    const size_t past = SMALLER(job->first + job->count, blocks_count(blob_size(blob)));
    if (past > job->first)
        blob_compare(blob, job->first, range->hashes, past - job->first);
}

/* The file may have changed meanwhile: then the bytes are the first of its new content. */
static int take_range(struct job *job, const struct files_range *range)
{
    struct node *node = job->query.node;
    const uint64_t generation = node->file->generation;
    if (!is_accepted(job, range))
        return 0;
    const bool is_same = !range->is_torn && generation == node->file->generation &&
                         generation == job->query.generation;
    const uint64_t end = SMALLER(range->offset + range->received, layers_base_size(node));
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
    const struct access access = connectivity_access(volume, job->intent);
    /* Until the bytes are known to be of this version they must not touch its blob. */
    struct files_range range = {
        .path = job->query.path,
        .offset = (uint64_t)job->first * BLOCK_SIZE,
        .size = (uint64_t)job->count * BLOCK_SIZE,
        .fd = memfd_create("range", MFD_CLOEXEC),
        .hashes = job->need == NEED_HASH ? mem_alloc(job->count, sizeof(uint64_t)) : NULL,
    };
    range.refusal = range.fd < 0 ? errno : 0;
    struct error error = {0};
    int result = connectivity_connect(task, volume, &access, &error);
    const bool possible = result == 0 && volume->traits.guest && range.fd >= 0;
    if (possible)
        result = files_read(task, volume->files, &access, &range, &error);
    int failure = range.refusal ? range.refusal : connectivity_note_result(volume, result, &error);
    for (size_t block = job->first; block < job->first + job->count; block++)
        job->ranges->coming[block] = false;
    if (possible && result == 0 && !failure && range.hashes)
        take_hashes(job, &range);
    else if (possible && result == 0 && !failure)
        failure = take_range(job, &range);
    if (result == FILES_ASLEEP && job->query.awaited && job->intent == ACCESS_QUIET)
        failure = EIO;
    if (failure)
        note_failure(&job->query, failure);
    free(range.hashes);
    file_close(&range.fd);
    job->ranges->jobs--;
    content_of(node)->range_jobs--;
    content_release_ranges(job->ranges);
    fetch_end_query(task, &job->query);
    volume_advance(volume);
    free(job);
}

static enum need need_of(struct node *node, size_t block)
{
    const struct content *content = content_of(node);
    if (content->ranges->coming[block] || blob_has_block(content->blob, block))
        return NEED_NOTHING;
    return blob_is_doubted(content->blob, block) ? NEED_HASH : NEED_BYTES;
}

/* Without a `demand` nobody waits for it. */
static void start_job(struct node *node, size_t first, size_t count, enum need need,
                      const struct demand *demand)
{
    struct ranges *ranges = content_of(node)->ranges;
    const struct job job = {.query = remote_ask_read(node, demand),
                            .ranges = ranges,
                            .first = first,
                            .count = count,
                            .need = need,
                            .intent = demand ? volume_intent(demand) : ACCESS_QUIET};
    if (demand)
        connectivity_set_wake_reason(volume_of(node), demand);
    memset(ranges->coming + first, true, count);
    ranges->references++;
    ranges->jobs++;
    content_of(node)->range_jobs++;
    task_group_spawn(volume_of(node)->tasks, run_job, mem_copy(&job, sizeof job));
}

/* Asks for the blocks from `first` on that lack the same, and returns the block after them. */
static size_t ask(struct node *node, size_t first, size_t most, const struct demand *demand)
{
    const enum need need = need_of(node, first);
    const size_t last = SMALLER(first + most * (need == NEED_HASH ? COMPARED_PER_FETCHED : 1),
                                blocks_count(layers_base_size(node)));
    size_t past = first + 1;
    while (past < last && need_of(node, past) == need)
        past++;
    start_job(node, first, past - first, need, demand);
    return past;
}

static size_t longest_window(const struct node *node)
{
    const uint64_t share = cache_limit(volume_of(node)->cache) / PASSING_SHARE / BLOCK_SIZE;
    return SMALLER(share / JOBS_AHEAD, (uint64_t)LAST_WINDOW);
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
    const size_t most = longest_window(node);
    const size_t connectivity = SMALLER((past - ranges->run_start) * 16, most * JOBS_AHEAD);
    while (past - ranges->run_start > FIRST_WINDOW && ranges->jobs < JOBS_AHEAD &&
           ranges->run_end < SMALLER(past + connectivity, blocks_count(layers_base_size(node)))) {
        if (need_of(node, ranges->run_end) == NEED_NOTHING) {
            ranges->run_end++;
            continue;
        }
        ranges->window = SMALLER(ranges->window * 4, most);
        ranges->run_end = ask(node, ranges->run_end, ranges->window, NULL);
    }
}

/* So that a file which is too large for the cache does not empty it. */
static bool has_had_its_share(struct node *node)
{
    const struct volume *volume = volume_of(node);
    const struct content *content = content_of(node);
    const uint64_t limit = cache_limit(volume->cache);
    return !pinner_has(volume, content->pinned) && blob_size(content->blob) > limit / 2 &&
           blob_bytes_present(content->blob) >= limit / PASSING_SHARE;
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
    const size_t past = blocks_count(SMALLER(offset + size, blob_size(content->blob)));
    const bool whole = offset == 0 && size >= blob_size(content->blob);
    ranges->needed_whole |= whole;
    const bool is_full = has_had_its_share(node);
    if (is_full && !ranges->needed_whole && !blob_has(content->blob, offset, size)) {
        /* The kernel's reads overlap, so unless they wait there may never be a moment for this. */
        if (ranges->jobs > 0)
            return;
        blob_clear(content->blob);
        ranges->window = 0;
    }
    /* Each answer may be of another version, so a demand that was overtaken needs all in one. */
    if (content->overtaken_ms > demand->started && past - first <= LAST_WINDOW) {
        if (!memchr(ranges->coming + first, true, past - first) &&
            !blob_has(content->blob, offset, size))
            start_job(node, first, past - first, NEED_BYTES, demand);
        return;
    }
    for (size_t block = first; block < past && (!whole || ranges->jobs < JOBS_AHEAD); block++)
        if (need_of(node, block) != NEED_NOTHING)
            ask(node, block,
                SMALLER(LARGER(past - block, (size_t)FIRST_WINDOW), (size_t)LAST_WINDOW), demand);
    if (!whole && !is_full && volume->connectivity == CONNECTIVITY_AWAKE &&
        !cache_is_full(volume->host->cache) && clock_ms() - content->overtaken_ms > CALM_MS)
        read_ahead(node, first, past);
}
