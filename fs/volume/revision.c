#include "fs/volume/revision.h"

#include "core/base/file.h"
#include "fs/store/cache.h"
#include "fs/store/salvage.h"
#include "fs/volume/comeback.h"
#include "fs/volume/content.h"
#include "fs/volume/edit.h"
#include "fs/volume/listing.h"
#include "fs/volume/outbox.h"
#include "fs/volume/ranges.h"
#include "fs/volume/seen.h"

#include <fcntl.h>
#include <unistd.h>

enum {
    QUIET_MS = 2000,
    TEND_EVERY_MS = 250,
    COPY_INLINE_LIMIT = 2 << 20,
};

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

static int open_source(struct node *node)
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
        .source = open_source(node),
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
    int result;
};

static void copy_content(void *argument)
{
    struct copy_job *job = argument;
    job->result = cache_copy(job->from, job->to, 0, job->size);
}

static void run_copy(struct task *task, void *argument)
{
    struct copy_job *job = argument;
    struct volume *volume = volume_of(job->node);
    struct file *file = job->node->file;
    task_offload(task, copy_content, job);
    file->copying = false;
    if (job->result < 0) {
        file->failure = -job->result;
        file->failed = tree_tick(&volume->tree);
    }
    if (job->result == 0 && file->generation == job->generation && !file->revision)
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
        tree_hold(node), node->file->generation, body, content_open(node), fd, node->size, 0};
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

static void discard(struct node *node)
{
    struct journal *journal = outbox_journal(volume_of(node));
    const struct revision *revision = node->file->revision;
    if (revision->noted)
        journal_note_revision(journal, revision->body, NULL, NULL);
    journal_remove_body(journal, revision->body);
    node->size = revision->size_before;
    node->mtime = revision->mtime_before;
    node->file->pages_valid = false;
    revision_free(node);
}

/* The file goes back to what it was. What was accepted before a disk filled up is kept. */
static void revert(struct node *node)
{
    struct volume *volume = volume_of(node);
    const struct revision *revision = node->file->revision;
    char *path = tree_path(node);
    if (revision->spoiled != EFBIG && node->size > 0)
        salvage_body(conflicts_owner(volume->sandbox), outbox_journal(volume), revision->body,
                     CONFLICT_UNFINISHED, path, NULL);
    discard(node);
    volume_stale(node);
    while (node->unborn && node->names) {
        volume_stale(node->names->parent);
        tree_unbind(node->names);
    }
    listing_recheck_path(volume, path);
    free(path);
}

/* An editor writes the new version under another name, beside the one that it read. */
static void choose_source(struct node *node, struct change *change)
{
    struct revision *revision = node->file->revision;
    struct node *other = volume_of(node)->last_large;
    if (node->size < REVISION_DELTA_FROM_SIZE)
        return;
    if (revision->source >= 0) {
        outbox_offer_source(change, revision->source, node);
        revision->source = -1;
    } else if (other && other != node && tree_parent(other) == tree_parent(node) &&
               other->size / 2 <= node->size && node->size / 2 <= other->size) {
        outbox_offer_source(change, open_source(other), other);
    }
}

static int enter_in_journal(struct node *node, struct error *error)
{
    struct volume *volume = volume_of(node);
    const struct revision *revision = node->file->revision;
    struct change *change = outbox_prepare(FILE_PUT, node->names, node);
    change->record.operation.expected = node->file->seen;
    change->record.operation.size = node->size;
    change->record.body = node->size > 0 ? revision->body : 0;
    change->revision_body = revision->noted ? revision->body : 0;
    choose_source(node, change);
    int result = outbox_add(volume, change, error);
    if (result < 0)
        return result;
    node->names->placed = true;
    /* The sandbox saves by renaming, which is no change to the directory as the user sees it. */
    node->names->parent->own_time = true;
    for (struct dentry *name = node->names->next_name; name && result == 0; name = name->next_name)
        result = edit_link_remotely(node, name, error);
    if (result < 0)
        volume_note_problem(volume, error);
    return 0;
}

int revision_publish(struct node *node)
{
    struct volume *volume = volume_of(node);
    struct file *file = node->file;
    struct revision *revision = file ? file->revision : NULL;
    if (!revision || !node->names)
        return 0;
    if (revision->spoiled)
        return -revision->spoiled;
    struct error error = {0};
    const int result = enter_in_journal(node, &error);
    if (result < 0) {
        volume_note_problem(volume, &error);
        return result;
    }
    const bool pages_valid = file->pages_valid;
    content_drop(node);
    file->pages_valid = pages_valid;
    file->saved = tree_tick(node->tree);
    seen_note(node, revision->fd, true);
    if (node->size > 0) {
        file->place = CONTENT_SAVED;
        file->key = revision->body;
    } else {
        journal_remove_body(outbox_journal(volume), revision->body);
    }
    node->unborn = node->appeared = false;
    node->stamp = 0;
    revision_free(node);
    return 0;
}

void revision_finish(struct node *node)
{
    const struct file *file = node->file;
    if (!file->revision || file->writers > 0)
        return;
    tree_hold(node);
    if (!node->names && file->opens == 0)
        discard(node);
    else if (node->names && file->revision->spoiled)
        revert(node);
    else
        revision_publish(node);
    tree_release(node);
}

bool revision_any_stuck(struct volume *volume)
{
    bool stuck = false;
    LIST_EACH (revision, &volume->revisions, struct revision, link)
        if (revision->node->file->writers == 0)
            stuck |= revision_publish(revision->node) < 0;
    return stuck;
}

bool revision_any_closing(const struct volume *volume)
{
    LIST_EACH (revision, &volume->revisions, struct revision, link)
        if (revision->flushed && revision->node->names)
            return true;
    return false;
}

void revision_leave_all(struct volume *volume, bool all_closed)
{
    LIST_EACH (revision, &volume->revisions, struct revision, link) {
        struct node *node = revision->node;
        if (all_closed && revision->flushed)
            revision_publish(node);
        revision_flush(node);
    }
}

static void tend(struct task *task, void *argument)
{
    struct volume *volume = argument;
    for (;;) {
        const int result = volume->revisions.first
                               ? task_sleep(task, TEND_EVERY_MS)
                               : condition_wait(task, &volume->revised, CLOCK_NEVER);
        if (result < 0)
            return;
        revision_any_stuck(volume);
        LIST_EACH (revision, &volume->revisions, struct revision, link)
            if (revision->appends_only && clock_ms() - revision->written_ms >= QUIET_MS)
                revision_publish(revision->node);
    }
}

void revision_start(struct volume *volume)
{
    task_group_spawn(volume->tasks, tend, volume);
}
