#include "fs/volume/settle.h"

#include "fs/volume/barrier.h"
#include "fs/volume/content.h"
#include "fs/volume/giveup.h"
#include "fs/volume/recheck.h"

#include <string.h>

static const char *verb_of(enum file_operation_kind kind)
{
    static const char *const verbs[] = {
        [FILE_PUT] = "save",
        [FILE_CREATE] = "create",
        [FILE_MKDIR] = "make",
        [FILE_LINK] = "link",
        [FILE_SYMLINK_TO] = "link",
        [FILE_RENAME] = "rename to",
        [FILE_UNLINK] = "remove",
        [FILE_RMDIR] = "remove",
        [FILE_CHMOD] = "set the mode of",
        [FILE_COMPARE] = "check",
        [FILE_TOUCH] = "set the time of",
    };
    return verbs[kind];
}

/* The sandbox's files are no longer what the change was made for, so waiting would not help. */
static bool is_overtaken(int refusal)
{
    return refusal == ENOENT || refusal == ENOTEMPTY || refusal == EEXIST || refusal == ENOTDIR ||
           refusal == EISDIR || refusal == EINVAL || refusal == ELOOP;
}

static void drop_overtaken(struct volume *volume, struct change *change, int refusal)
{
    const struct file_operation *operation = &change->record.operation;
    struct error error = {0};
    error_format(&error, refusal,
                 "%s: could not %s %s: %s; the mount shows what the sandbox has instead",
                 sandbox_title(volume->sandbox), verb_of(operation->kind), operation->path,
                 strerror(refusal));
    const bool matters = refusal != ENOENT || operation->kind == FILE_RENAME;
    if (giveup_change(volume, change, &error) < 0)
        outbox_remove(volume, change);
    if (matters)
        volume_note_problem(volume, &error);
}

static void park(struct volume *volume, struct change *change, int refusal)
{
    struct outbox *outbox = volume->outbox;
    const struct file_operation *operation = &change->record.operation;
    error_format(&outbox->problem, refusal,
                 "%s: cannot %s %s: %s; mend that in the sandbox and run 'easel sync', or give it "
                 "up with 'easel sync --give-up'",
                 sandbox_title(volume->sandbox), verb_of(operation->kind), operation->path,
                 strerror(refusal));
    if (!change->refusal)
        client_notice(sandbox_client(volume->sandbox), "%s", outbox->problem.text);
    outbox->parked += !change->refusal;
    change->refusal = refusal;
    change->due = false;
}

/* The node takes the sandbox's new stamp, unless that would hide a change by somebody else. */
static void take_stamp(struct volume *volume, const struct change *change,
                       const struct file_result *result)
{
    struct node *node = change->node;
    const enum file_operation_kind kind = change->record.operation.kind;
    if (kind == FILE_SYMLINK_TO && result->entry.stamp &&
        (result->entry.type != FILE_SYMLINK || result->entry.size != strlen(node->target))) {
        recheck_path(volume, change->record.operation.path);
    } else if (kind == FILE_PUT || kind == FILE_SYMLINK_TO || kind == FILE_MKDIR) {
        tree_set_inode(node, result->entry.inode);
        node->stamp = result->entry.stamp;
    } else if (kind == FILE_UNLINK) {
        /* Its other names have a new ctime, and so a new stamp. */
        node->stamp = 0;
    } else if (kind != FILE_RMDIR && kind != FILE_COMPARE && !node->directory) {
        if ((node->stamp && result->stamp_before == node->stamp) || !result->entry.stamp)
            content_confirm(node, result->entry.stamp, 0);
        else
            recheck_path(volume, change->record.operation.path);
    }
}

static void update_tree(struct task *task, struct volume *volume, struct change *change,
                        const struct file_result *result)
{
    const struct file_operation *operation = &change->record.operation;
    struct node *node = change->node;
    if (!change->name || !node) {
        recheck_path(volume, operation->path);
        if (operation->kind == FILE_RENAME)
            recheck_path(volume, operation->other);
        return;
    }
    take_stamp(volume, change, result);
    if (operation->kind == FILE_PUT && node->file->place == CONTENT_SAVED &&
        node->file->key == change->record.body)
        content_note_delivered(task, node);
}

/* A directory that was made or moved is not watched, nor is one that a save had to make again. */
static void watch_again(struct node *node, struct node *parent, bool arrived)
{
    if (arrived && node->directory && !tree_is_removed(node) && volume_is_live(volume_of(node)))
        recheck_below(node);
    for (; parent && parent->directory->lost && !tree_is_removed(parent);
         parent = tree_parent(parent)) {
        parent->directory->lost = false;
        recheck_directory(parent);
    }
}

static void pass_to_collector(struct volume *volume, struct change *change)
{
    struct outbox *outbox = volume->outbox;
    const uint64_t body = change->record.body;
    outbox_unpin(volume, change);
    list_remove(&outbox->changes, &change->link);
    list_append(&outbox->collecting, &change->link);
    change->record.collecting = true;
    change->record.body = 0;
    journal_remove_body(outbox->journal, body);
    condition_signal(&outbox->collectable);
}

static void settle_done(struct task *task, struct volume *volume, struct change *change,
                        const struct file_result *result)
{
    const enum file_operation_kind kind = change->record.operation.kind;
    const bool conflicts = result->kept == KEPT_CONFLICT;
    /* A body that has moved to the cache must not be looked for after a crash. */
    if (!conflicts && journal_remove(outbox_journal(volume), &change->record, NULL) == 0)
        change->record.row = 0;
    if (conflicts) {
        struct journal_record record = change->record;
        record.collecting = true;
        record.body = 0;
        journal_write(outbox_journal(volume), &record, NULL);
    }
    update_tree(task, volume, change, result);
    struct node *node = tree_hold(change->node);
    struct node *parent = change->name ? tree_hold(change->name->parent) : NULL;
    if (conflicts)
        pass_to_collector(volume, change);
    else
        outbox_remove(volume, change);
    if (node && kind != FILE_UNLINK && kind != FILE_RMDIR)
        watch_again(node, parent, kind == FILE_MKDIR || kind == FILE_RENAME);
    tree_release(node);
    tree_release(parent);
}

void settle_change(struct task *task, struct volume *volume, struct change *change,
                   const struct file_result *result)
{
    const enum file_operation_kind kind = change->record.operation.kind;
    if (kind == FILE_CREATE)
        barrier_settle(volume, change, result);
    else if (!result->refusal)
        settle_done(task, volume, change, result);
    else if (kind != FILE_PUT && (is_overtaken(result->refusal) || kind == FILE_TOUCH))
        drop_overtaken(volume, change, result->refusal);
    else {
        change->sending = false;
        park(volume, change, result->refusal);
    }
}
