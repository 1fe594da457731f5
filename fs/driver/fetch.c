#include "fs/driver/fetch.h"

#include "core/base/file.h"
#include "fs/driver/connectivity.h"
#include "fs/driver/content.h"
#include "fs/model/watch.h"

#include <sys/mman.h>

struct job {
    struct volume *volume;
    enum access_intent intent;
    struct read_query *queries;
    bool *answered;
    size_t count;
};

void fetch_end_query(struct task *task, struct read_query *query)
{
    struct node *node = query->node;
    if (query->accepted && query->awaited) {
        volume_advance(volume_of(node));
        task_yield(task);
    }
    if (!node->file->opens && !content_of(node)->spare_body)
        content_close(node);
    remote_end_read(query);
}

void fetch_note_failure(const struct read_query *query, int failure)
{
    if (!remote_read_counts(query))
        return;
    if (failure == ENOENT || failure == ENOTDIR || failure == EINVAL || failure == EISDIR ||
        failure == EFBIG) {
        watch_doubt_path(model_of(query->node), query->path);
        failure = ESTALE;
    }
    struct content *content = content_of(query->node);
    content->failure = failure;
    content->failed = tree_tick(query->node->tree);
}

static void take_content(struct read_query *query, const struct files_content *content)
{
    struct node *node = query->node;
    /* It has grown since it was listed, and goes by range from now on. */
    if (content->refusal == EFBIG && content->entry.type == FILE_REGULAR) {
        remote_take_read(query, &content->entry, content->entry.size);
        return;
    }
    if (content->refusal && query->awaited)
        fetch_note_failure(query, content->refusal);
    if (content->refusal || !remote_take_read(query, &content->entry, content->size))
        return;
    struct blob *blob = content_new_blob(node);
    const int result = blob_write(blob, 0, content->data, content->size, query->awaited);
    if (result < 0 && query->awaited)
        fetch_note_failure(query, -result);
    if (!query->awaited && !node->file->opens)
        blob_rest(blob);
}

static void on_fetched(void *context, const struct files_content *content)
{
    struct job *job = context;
    struct read_query *query = &job->queries[content->index];
    if (job->answered[content->index])
        return;
    job->answered[content->index] = true;
    take_content(query, content);
    content_of(query->node)->is_fetching = false;
    if (!query->awaited)
        remote_release_read(query);
    volume_advance(job->volume);
}

static int fetch_small(struct task *task, struct job *job, const struct access *access,
                       struct error *error)
{
    const char **paths = mem_alloc(job->count, sizeof *paths);
    for (size_t i = 0; i < job->count; i++)
        paths[i] = job->queries[i].path;
    const int result =
        files_fetch(task, job->volume->files, access, paths, job->count, on_fetched, job, error);
    free(paths);
    return result;
}

static int fetch_large(struct task *task, struct job *job, const struct access *access,
                       struct error *error)
{
    struct files_range range = {.path = job->queries->path,
                                .fd = memfd_create("fetched", MFD_CLOEXEC)};
    if (range.fd < 0)
        range.refusal = errno;
    const int result =
        range.fd < 0 ? 0 : files_read(task, job->volume->files, access, &range, error);
    struct files_content content = {
        .refusal = range.refusal, .entry = range.entry, .data = "", .size = range.received};
    const bool has_bytes = result == 0 && !range.refusal && range.received > 0;
    void *bytes = has_bytes ? mmap(NULL, content.size, PROT_READ, MAP_SHARED, range.fd, 0) : NULL;
    if (bytes == MAP_FAILED)
        content.refusal = errno;
    else if (bytes)
        content.data = bytes;
    if (result == 0)
        on_fetched(job, &content);
    if (bytes && bytes != MAP_FAILED)
        munmap(bytes, content.size);
    file_close(&range.fd);
    return result;
}

static void run_job(struct task *task, void *argument)
{
    struct job *job = argument;
    struct volume *volume = job->volume;
    const struct access access = connectivity_access(volume, job->intent);
    const bool demanded = job->intent != ACCESS_PREFETCH;
    const bool large = demanded && job->queries[0].node->size >= FILES_SMALL_MAX;
    struct error error = {0};
    int result = connectivity_connect(task, volume, &access, &error);
    /* This may have been the first contact, and have shown that the file can go by range. */
    const bool needless = large && volume->traits.guest;
    if (result == 0 && !needless)
        result = large ? fetch_large(task, job, &access, &error)
                       : fetch_small(task, job, &access, &error);
    int failure = demanded ? connectivity_note_result(volume, result, &error) : 0;
    if (!failure && (result == 0 ? !needless : job->intent == ACCESS_QUIET))
        failure = EIO;
    for (size_t i = 0; i < job->count; i++) {
        if (!job->answered[i])
            content_of(job->queries[i].node)->is_fetching = false;
        if (!job->answered[i] && demanded && failure)
            fetch_note_failure(&job->queries[i], failure);
        fetch_end_query(task, &job->queries[i]);
    }
    volume->fetched_ms = clock_ms();
    volume_advance(volume);
    free(job->queries);
    free(job->answered);
    free(job);
}

static void start_job(struct node *const *nodes, size_t count, enum access_intent intent)
{
    struct job *job = MEM_NEW(struct job);
    *job = (struct job){
        .volume = volume_of(nodes[0]),
        .intent = intent,
        .queries = mem_alloc(count, sizeof *job->queries),
        .answered = mem_alloc(count, sizeof *job->answered),
        .count = count,
    };
    for (size_t i = 0; i < count; i++) {
        job->queries[i] = remote_ask_read(nodes[i], intent != ACCESS_PREFETCH);
        content_of(nodes[i])->is_fetching = true;
        content_of(nodes[i])->asked_ms = clock_ms();
    }
    task_group_spawn(job->volume->tasks, run_job, job);
}

void fetch_start(struct node *node, enum access_intent intent)
{
    start_job(&node, 1, intent);
}

void fetch_ahead(struct node *const *nodes, size_t count)
{
    start_job(nodes, count, ACCESS_PREFETCH);
}
