#include "fs/volume/revision.h"

#include "core/base/file.h"
#include "fs/store/cache.h"
#include "fs/volume/comeback.h"
#include "fs/volume/content.h"
#include "fs/volume/edit.h"
#include "fs/volume/outbox.h"
#include "fs/volume/ranges.h"
#include "fs/volume/seen.h"

#include <fcntl.h>
#include <unistd.h>

enum { COPY_INLINE_LIMIT = 2 << 20 };

void revision_free(struct node *node)
{
    struct revision *revision = node->file->revision;
    if (!revision)
        return;
    list_remove(&volume_of(node)->revisions, &revision->link);
    file_close(&revision->fd);
    file_close(&revision->source);
    free(revision);
    node->file->revision = NULL;
}

int revision_open_source(struct node *node)
{
    const bool usable = volume_of(node)->traits.guest && node->type == FILE_REGULAR &&
                        node->size >= REVISION_DELTA_FROM_SIZE &&
                        !(node->file && node->file->revision) && content_is_whole(node);
    const int fd = usable ? content_open(node) : -1;
    return LARGER(fd, -1);
}

static void install(struct node *node, uint64_t body, int fd)
{
    struct volume *volume = volume_of(node);
    struct revision *revision = MEM_NEW(struct revision);
    comeback_take_name(node);
    *revision = (struct revision){
        .node = node,
        .body = body,
        .fd = fd,
        .source = revision_open_source(node),
        .size_before = node->size,
        .mtime_before = node->mtime,
    };
    node->file->seen = seen_expectation(node, true);
    node->file->revision = revision;
    list_append(&volume->revisions, &revision->link);
    condition_signal(&volume->revised);
}

struct copy_job {
    struct node *node;
    uint64_t generation;
    uint64_t body;
    int from;
    int to;
    uint64_t size;
};

static void run_copy(struct task *task, void *argument)
{
    struct copy_job *job = argument;
    struct volume *volume = volume_of(job->node);
    struct file *file = job->node->file;
    const int result = cache_copy_off_loop(task, job->from, job->to, job->size);
    file->copying = false;
    if (result < 0) {
        file->failure = -result;
        file->failed = tree_tick(&volume->tree);
    }
    if (result == 0 && file->generation == job->generation && !file->revision)
        file->spare_body = job->body;
    else
        journal_remove_body(outbox_journal(volume), job->body);
    close(job->from);
    close(job->to);
    volume->writers--;
    tree_release(job->node);
    volume_advance(volume);
    free(job);
}

static int start_copy(struct node *node, uint64_t body, int fd)
{
    struct volume *volume = volume_of(node);
    const struct copy_job job = {
        tree_hold(node), node->file->generation, body, content_open(node), fd, node->size};
    node->file->copying = true;
    volume->writers++;
    task_group_spawn(volume->tasks, run_copy, mem_copy(&job, sizeof job));
    return DEMAND_WAIT;
}

static int install_spare(struct node *node)
{
    char *path = journal_body_path(outbox_journal(volume_of(node)), node->file->spare_body);
    const int fd = open(path, O_RDWR | O_CLOEXEC);
    const int result = fd < 0 ? -errno : 0;
    free(path);
    if (result == 0) {
        install(node, node->file->spare_body, fd);
        node->file->spare_body = 0;
    }
    return result;
}

int revision_need(struct node *node, struct demand *demand, uint64_t keep)
{
    const struct journal *journal = outbox_journal(volume_of(node));
    struct file *file = content_file(node);
    if (file->revision)
        return 0;
    if (comeback_is_barred(node))
        return -ESTALE;
    if (file->spare_body)
        return install_spare(node);
    keep = SMALLER(keep, node->size);
    if (keep > 0 && file->copying)
        return DEMAND_WAIT;
    if (keep > COPY_INLINE_LIMIT && file->failed > demand->since)
        return -file->failure;
    int result = keep > 0 ? content_need_whole(node, demand) : 0;
    uint64_t body = 0;
    int fd = -1;
    if (result != 0 || (result = journal_create_body(journal, &body, &fd)) < 0)
        return result;
    if (keep > COPY_INLINE_LIMIT)
        return start_copy(node, body, fd);
    if ((result = cache_copy(file->fd, fd, 0, keep)) == 0) {
        install(node, body, fd);
        return 0;
    }
    close(fd);
    journal_remove_body(journal, body);
    return result;
}

static int check_size(const struct node *node, uint64_t size)
{
    const uint64_t most = volume_of(node)->traits.size_max;
    return (most && size > most) || size > RANGES_SIZE_LIMIT ? -EFBIG : 0;
}

static int note_write(struct node *node, int result, uint64_t size)
{
    struct revision *revision = node->file->revision;
    if (result < 0) {
        revision->spoiled = -result;
        return result;
    }
    node->size = size;
    node->mtime = node->ctime = edit_now();
    revision->written_ms = clock_ms();
    revision->flushed = false;
    return 0;
}

int revision_write(struct node *node, const void *bytes, size_t length, uint64_t offset,
                   bool appends)
{
    struct revision *revision = node->file->revision;
    if (appends && offset != node->size) {
        /* The kernel had an old size. */
        offset = node->size;
        node->file->pages_valid = false;
        volume_stale(node);
    }
    /* What is appended to is carried over, so it is not displaced unseen. */
    if (appends && revision->written_ms == 0 && !node->unborn)
        seen_note(node, revision->fd, false);
    revision->appends_only =
        appends && (revision->appends_only || revision->written_ms == 0 || node->size == 0);
    int result = revision->spoiled ? -revision->spoiled : check_size(node, offset + length);
    if (result == 0)
        result = file_write_at(revision->fd, bytes, length, (int64_t)offset, NULL);
    return note_write(node, result, LARGER(node->size, offset + length));
}

int revision_resize(struct node *node, uint64_t size)
{
    struct revision *revision = node->file->revision;
    int result = check_size(node, size);
    if (result == 0 && ftruncate(revision->fd, (off_t)size) < 0)
        result = -errno;
    if (result == 0 && size == 0)
        revision->spoiled = 0;
    revision->appends_only = false;
    return note_write(node, result, size);
}

int revision_protect(struct node *node)
{
    struct revision *revision = node->file->revision;
    char *path = node->names ? tree_path(node) : NULL;
    const int result =
        journal_note_revision(outbox_journal(volume_of(node)), revision->body, path, NULL);
    if (result == 0)
        revision->noted = path;
    free(path);
    return result;
}

int revision_flush(struct node *node)
{
    struct revision *revision = node->file ? node->file->revision : NULL;
    if (!revision || !node->names)
        return 0;
    if (revision->spoiled)
        return -revision->spoiled;
    revision->flushed = true;
    return revision->noted ? 0 : revision_protect(node);
}

void revision_note_rename(struct node *node)
{
    if (node->file && node->file->revision && node->file->revision->noted)
        revision_protect(node);
}
