#include "fs/driver/writer.h"

#include "core/base/file.h"
#include "fs/driver/content.h"
#include "fs/driver/layers.h"
#include "fs/driver/outbox.h"
#include "fs/driver/ranges.h"
#include "fs/driver/reader.h"
#include "fs/model/edit.h"
#include "fs/model/history.h"
#include "fs/store/salvage.h"
#include "fs/store/saves.h"

#include <unistd.h>

enum {
    COPY_INLINE_LIMIT = 2 << 20,
    COPY_PIECE = 1 << 20,
    QUIET_MS = 2000,
    TEND_EVERY_MS = 250,
};

struct writer {
    struct list_link link;
    struct node *node;
    int64_t begun_ms;
    int64_t written_ms;
    bool appends_only;
    bool is_flushed;  /* since the last write */
    bool is_labelled; /* so it survives a crash */
    bool has_old;     /* bytes that the sandbox may no longer have */
    int spoiled;      /* the errno of a write that failed; then it is never published */
};

static const struct bodies *bodies_of(const struct node *node)
{
    return journal_bodies(volume_of(node)->journal);
}

static struct writer *writer_of(const struct node *node)
{
    return tree_revision(node) ? node->file->content->writer : NULL;
}

void writer_end(struct node *node)
{
    struct content *content = node->file->content;
    if (!content || !content->writer)
        return;
    list_remove(&volume_of(node)->writers, &content->writer->link);
    file_close(&content->revision_fd);
    patch_free(&content->patch);
    free(content->writer);
    content->writer = NULL;
}

static void attach(struct node *node, int fd)
{
    struct volume *volume = volume_of(node);
    struct content *content = content_of(node);
    writer_end(node);
    content->revision_fd = fd;
    content->writer = MEM_NEW(struct writer);
    *content->writer = (struct writer){.node = node, .begun_ms = clock_ms()};
    list_append(&volume->writers, &content->writer->link);
    condition_signal(&volume->writing);
}

static void begin(struct node *node, enum revision_kind kind, uint64_t body, int fd,
                  const struct author *author)
{
    const struct revision *before = tree_revision(node);
    if (before)
        bodies_remove(bodies_of(node), before->body);
    revision_begin(node, kind, body, author);
    attach(node, fd);
}

static int create_body(const struct node *node, uint64_t *body, int *fd)
{
    int result = 0;
    do
        result = bodies_create(bodies_of(node), body, fd);
    while (result == -ENOSPC && saves_make_space(volume_of(node)->host->saves));
    return result;
}

int writer_create(struct dentry *name, uint32_t mode, bool appends, const struct author *author)
{
    uint64_t body = 0;
    int fd = -1, result = create_body(name->parent, &body, &fd);
    if (result == 0)
        result = edit_create(name, mode, appends ? REVISION_APPEND : REVISION_NEW, body, author);
    if (result < 0) {
        file_close(&fd);
        bodies_remove(bodies_of(name->parent), body);
        return result;
    }
    attach(name->node, fd);
    content_of(name->node)->pages_valid = true;
    return 0;
}

/* ---- Beginning with a copy */

struct copy_job {
    struct node *node; /* held */
    uint64_t generation;
    uint64_t body;
    int from;
    int to;
    uint64_t size;
    int result;
};

static void copy_base(void *argument)
{
    struct copy_job *job = argument;
    job->result = job->from < 0 ? job->from : blocks_copy(job->from, job->to, job->size);
}

static void run_copy(struct task *task, void *argument)
{
    struct copy_job *job = argument;
    struct volume *volume = volume_of(job->node);
    struct content *content = content_of(job->node);
    task_offload(task, copy_base, job);
    content->is_copying = false;
    if (job->result < 0) {
        content->failure = -job->result;
        content->failed = volume_tick(volume);
    }
    if (job->result == 0 && job->node->file->generation == job->generation)
        content->spare_body = job->body;
    else
        bodies_remove(bodies_of(job->node), job->body);
    if (job->from >= 0)
        close(job->from);
    close(job->to);
    volume->copies--;
    tree_release(job->node);
    volume_advance(volume);
    free(job);
}

static int start_copy(struct node *node, uint64_t size)
{
    struct copy_job job = {.node = node, .generation = node->file->generation, .size = size};
    const int result = create_body(node, &job.body, &job.to);
    if (result < 0)
        return result;
    job.from = content_open_base(tree_hold(node));
    content_of(node)->is_copying = true;
    volume_of(node)->copies++;
    task_group_spawn(volume_of(node)->tasks, run_copy, mem_copy(&job, sizeof job));
    return DEMAND_WAIT;
}

/* Makes `fd`, which has the file's first bytes or none, hold the first `size`. */
static int copy_rest(struct node *node, int fd, uint64_t size)
{
    uint8_t *piece = mem_resize(NULL, SMALLER(size, (uint64_t)COPY_PIECE) + 1, 1);
    int result = 0;
    for (uint64_t at = (uint64_t)lseek(fd, 0, SEEK_END); at < size && result == 0;) {
        const size_t length = SMALLER(size - at, (uint64_t)COPY_PIECE);
        if ((result = content_read(node, at, length, piece)) == 0)
            result = file_write_at(fd, piece, length, (int64_t)at, NULL);
        at += length;
    }
    free(piece);
    return result;
}

static int need_copied(struct node *node, struct demand *demand, uint64_t keep)
{
    const struct content *content = content_of(node);
    if (content->is_copying)
        return DEMAND_WAIT;
    const uint64_t of_base = layers_any_ranged(node) ? 0 : SMALLER(keep, layers_base_size(node));
    const bool is_slow = of_base > COPY_INLINE_LIMIT && !content->spare_body;
    if (is_slow && content->failed > demand->since)
        return -content->failure;
    const int result = reader_need_whole(node, demand);
    return result == 0 && is_slow ? start_copy(node, of_base) : result;
}

/* A smaller file is copied, since it may have to be merged. */
static bool goes_by_range(const struct node *node)
{
    const struct volume *volume = volume_of(node);
    const bool has_guest = volume->traits.size_max ? volume->traits.guest : volume->host->use_guest;
    return has_guest && node->size > FILE_DIGEST_SIZE_MAX && node->names && node->names->placed &&
           !tree_revision(node) && !pending_last_save(node);
}

static int begin_ranged(struct node *node, const struct author *author)
{
    struct patch patch = {0};
    uint64_t body = 0;
    int fd = -1, result = create_body(node, &body, &fd);
    if (result == 0)
        result = patch_begin(&patch, fd, body, node->size);
    if (result < 0) {
        file_close(&fd);
        bodies_remove(bodies_of(node), body);
        return result;
    }
    begin(node, REVISION_RANGED, body, fd, author);
    content_of(node)->patch = patch;
    tree_revision(node)->body_size = patch.length;
    return 0;
}

int writer_need(struct node *node, struct demand *demand, const struct author *author,
                uint64_t keep)
{
    struct content *content = content_of(node);
    int result = revision_end_append(node);
    const bool serves = revision_is(node, REVISION_RANGED) ? keep > 0 : !revision_is_partial(node);
    if (result < 0 || (tree_revision(node) && serves))
        return result;
    if (revision_is_barred(node))
        return -ESTALE;
    if (keep > 0 && goes_by_range(node))
        return begin_ranged(node, author);
    const bool cuts_to_nothing = keep == 0 || node->size == 0;
    keep = SMALLER(keep, node->size);
    if (keep > 0 && (result = need_copied(node, demand, keep)) != 0)
        return result;
    uint64_t body = content->spare_body;
    int fd = body ? bodies_open_one(bodies_of(node), body) : -1;
    content->spare_body = 0;
    result = body ? SMALLER(fd, 0) : create_body(node, &body, &fd);
    if (result == 0 && (result = copy_rest(node, fd, keep)) < 0)
        close(fd);
    if (result < 0) {
        bodies_remove(bodies_of(node), body);
        return result;
    }
    begin(node, cuts_to_nothing ? REVISION_REWRITE : REVISION_PATCH, body, fd, author);
    content->writer->has_old = keep > 0;
    return 0;
}

int writer_need_append(struct node *node, struct demand *demand, const struct author *author)
{
    if (tree_revision(node))
        return 0;
    if (tree_file(node)->lost_path)
        return writer_need(node, demand, author, UINT64_MAX);
    /* An editor that has the file can have this merged only if the mount has all of it. */
    if (node->names && node->size <= FILE_DIGEST_SIZE_MAX &&
        volume_of(node)->connectivity != CONNECTIVITY_OFFLINE && !node->file->writes.first &&
        history_has_readers(model_of(node), history_at(node->names)) &&
        reader_need_whole(node, demand) == DEMAND_WAIT)
        return DEMAND_WAIT;
    uint64_t body = 0;
    int fd = -1;
    const int result = create_body(node, &body, &fd);
    if (result == 0)
        begin(node, REVISION_APPEND, body, fd, author);
    return result;
}

/* ---- Writing */

int writer_check_size(const struct node *node, uint64_t size)
{
    const uint64_t most = volume_of(node)->traits.size_max;
    return (most && size > most) || size > RANGES_SIZE_LIMIT ? -EFBIG : 0;
}

static int note_write(struct node *node, int result, uint64_t size)
{
    struct writer *writer = writer_of(node);
    if (result < 0) {
        writer->spoiled = -result;
        return result;
    }
    revision_note_write(node, size);
    tree_revision(node)->body_size = content_of(node)->patch.length;
    writer->written_ms = clock_ms();
    writer->is_flushed = false;
    return 0;
}

int writer_write(struct node *node, const void *bytes, size_t length, uint64_t offset, bool appends)
{
    const struct revision *revision = tree_revision(node);
    struct content *content = content_of(node);
    struct writer *writer = content->writer;
    if (appends && offset != node->size) {
        /* The kernel had an old size. */
        offset = node->size;
        content->pages_valid = false;
        volume_stale(node);
    }
    writer->appends_only =
        appends && (writer->appends_only || writer->written_ms == 0 || node->size == 0);
    const uint64_t start = revision->kind == REVISION_APPEND ? revision->size_before : 0;
    int result = writer->spoiled ? -writer->spoiled : writer_check_size(node, offset + length);
    for (bool goes_on = result == 0; goes_on;) {
        result = revision->kind == REVISION_RANGED
                     ? patch_write(&content->patch, content->revision_fd, bytes, length, offset)
                     : file_write_at(content->revision_fd, bytes, length, (int64_t)(offset - start),
                                     NULL);
        goes_on = result == -ENOSPC && saves_make_space(volume_of(node)->host->saves);
    }
    return note_write(node, result, LARGER(node->size, offset + length));
}

int writer_resize(struct node *node, uint64_t size)
{
    struct revision *revision = tree_revision(node);
    struct writer *writer = writer_of(node);
    struct content *content = content_of(node);
    int result = 0;
    if (revision->kind == REVISION_RANGED)
        result = patch_resize(&content->patch, content->revision_fd, size);
    else if (ftruncate(content->revision_fd, (off_t)size) < 0)
        result = -errno;
    /* A file that could not be made longer is as it was. */
    if (result < 0 && size > node->size)
        return result;
    if (result == 0 && size == 0) {
        writer->spoiled = 0;
        writer->has_old = false;
        revision->kind = SMALLER(revision->kind, REVISION_REWRITE);
    }
    writer->appends_only = false;
    return note_write(node, result, size);
}

int writer_protect(struct node *node)
{
    struct writer *writer = writer_of(node);
    const uint64_t body = tree_revision(node)->body;
    if (!node->names) {
        bodies_unlabel(bodies_of(node), body);
        writer->is_labelled = false;
        return 0;
    }
    char *path = tree_path(node);
    const int result = bodies_label(bodies_of(node), body, path, true);
    writer->is_labelled |= result == 0;
    free(path);
    return result;
}

int writer_flush(struct node *node)
{
    struct writer *writer = writer_of(node);
    if (!writer || !node->names)
        return 0;
    if (writer->spoiled)
        return -writer->spoiled;
    writer->is_flushed = true;
    return writer->is_labelled ? 0 : writer_protect(node);
}

void writer_note_rename(struct node *node)
{
    if (writer_of(node) && writer_of(node)->is_labelled)
        writer_protect(node);
}

/* ---- Ending */

int writer_seal(struct node *node, uint64_t size, uint64_t *hash)
{
    const struct content *content = content_of(node);
    if (content->writer->spoiled)
        return -content->writer->spoiled;
    return outbox_hash_body(content->revision_fd, size, hash);
}

/* What was accepted before a disk filled up is kept, and so is what the revision carried along. */
static void discard(struct node *node)
{
    struct volume *volume = volume_of(node);
    const struct writer *writer = writer_of(node);
    const struct revision *revision = tree_revision(node);
    const uint64_t body = revision->body;
    const bool has_only_copy = writer->has_old && revision->kind == REVISION_NEW;
    const uint64_t start = revision->kind == REVISION_APPEND ? revision->size_before : 0;
    struct error error = {0};
    int result = 0;
    if (node->names && node->size > start && (writer->spoiled != EFBIG || has_only_copy)) {
        char *path = tree_path(node);
        writer_protect(node);
        result =
            salvage_body(conflicts_owner(volume->sandbox), volume->journal, body, path, &error);
        free(path);
    }
    content_of(node)->pages_valid = false;
    revision_discard(node);
    /* By its label the next mount salvages it. */
    if (result == 0 || !has_only_copy)
        bodies_remove(journal_bodies(volume->journal), body);
}

void writer_finish(struct node *node)
{
    const struct writer *writer = writer_of(node);
    if (!writer || node->file->writers > 0)
        return;
    tree_hold(node);
    if (node->names ? writer->spoiled : node->file->opens == 0)
        discard(node);
    else
        revision_publish(node);
    tree_release(node);
}

bool writer_any_stuck(struct volume *volume)
{
    bool stuck = false;
    LIST_EACH (writer, &volume->writers, struct writer, link)
        if (writer->node->file->writers == 0)
            stuck |= revision_publish(writer->node) < 0;
    return stuck;
}

bool writer_any_closing(const struct volume *volume)
{
    LIST_EACH (writer, &volume->writers, struct writer, link)
        if (writer->is_flushed && writer->node->names)
            return true;
    return false;
}

void writer_leave_all(struct volume *volume, bool all_closed)
{
    LIST_EACH (writer, &volume->writers, struct writer, link) {
        struct node *node = writer->node;
        if (all_closed && writer->is_flushed)
            revision_publish(node);
        writer_flush(node);
    }
}

/* An append can go at any time. A whole file that is only appended to waits for a pause. */
static bool is_due(const struct writer *writer)
{
    const bool is_append = tree_revision(writer->node)->kind == REVISION_APPEND;
    return writer->appends_only &&
           clock_ms() - (is_append ? writer->begun_ms : writer->written_ms) >= QUIET_MS;
}

void writer_run(struct task *task, void *argument)
{
    struct volume *volume = argument;
    while ((volume->writers.first ? task_sleep(task, TEND_EVERY_MS)
                                  : condition_wait(task, &volume->writing, CLOCK_NEVER)) == 0) {
        writer_any_stuck(volume);
        LIST_EACH (writer, &volume->writers, struct writer, link)
            if (is_due(writer))
                revision_publish(writer->node);
    }
}
