#include "fs/volume/publish.h"

#include "fs/store/salvage.h"
#include "fs/volume/content.h"
#include "fs/volume/edit.h"
#include "fs/volume/outbox.h"
#include "fs/volume/recheck.h"
#include "fs/volume/revision.h"
#include "fs/volume/seen.h"

enum { QUIET_MS = 2000, TEND_EVERY_MS = 250 };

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
    recheck_path(volume, path);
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
        outbox_offer_source(change, revision_open_source(other), other);
    }
}

static int enter_in_journal(struct node *node, struct error *error)
{
    struct volume *volume = volume_of(node);
    const struct revision *revision = node->file->revision;
    struct change *change = outbox_prepare(FILE_PUT, node->names, node);
    change->record.operation.expected = node->file->seen;
    change->record.operation.predecessor = node->file->backup_path;
    node->file->backup_path = NULL;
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

int publish_revision(struct node *node)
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

void publish_finish(struct node *node)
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
        publish_revision(node);
    tree_release(node);
}

bool publish_any_stuck(struct volume *volume)
{
    bool stuck = false;
    LIST_EACH (revision, &volume->revisions, struct revision, link)
        if (revision->node->file->writers == 0)
            stuck |= publish_revision(revision->node) < 0;
    return stuck;
}

bool publish_any_closing(const struct volume *volume)
{
    LIST_EACH (revision, &volume->revisions, struct revision, link)
        if (revision->flushed && revision->node->names)
            return true;
    return false;
}

void publish_leave_all(struct volume *volume, bool all_closed)
{
    LIST_EACH (revision, &volume->revisions, struct revision, link) {
        struct node *node = revision->node;
        if (all_closed && revision->flushed)
            publish_revision(node);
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
        publish_any_stuck(volume);
        LIST_EACH (revision, &volume->revisions, struct revision, link)
            if (revision->appends_only && clock_ms() - revision->written_ms >= QUIET_MS)
                publish_revision(revision->node);
    }
}

void publish_start(struct volume *volume)
{
    task_group_spawn(volume->tasks, tend, volume);
}
