#include "fs/model/settle.h"

#include "core/base/text.h"
#include "fs/model/barrier.h"
#include "fs/model/reading.h"
#include "fs/model/remote.h"
#include "fs/model/watch.h"

#include <string.h>

enum { RENAMES_FOLLOWED = 1024 };

struct file_operation settle_begin(struct model *model, struct change *change)
{
    change->state = CHANGE_SENDING;
    change->sent = tree_tick(&model->tree);
    const struct file_operation *operation = &change->record.operation;
    if (change->record.stage == RECORD_TO_SEND)
        return *operation;
    return (struct file_operation){
        .number = operation->number, .kind = FILE_WITHDRAW, .path = operation->path};
}

void settle_unanswered(struct change *change, bool may_have_run)
{
    change->state = change->refusal ? CHANGE_DUE : CHANGE_QUEUED;
    change->in_doubt |= may_have_run;
}

/* ---- Changes that will not be made */

static bool is_among_writes(const struct change *change)
{
    const struct file *file = change->node ? change->node->file : NULL;
    return file && list_holds(&file->writes, &change->in_file);
}

static char *final_path(const struct change *change)
{
    char *path = mem_string(change->record.operation.path);
    const struct list_link *at = change->link.next;
    for (size_t i = 0; at && i < RENAMES_FOLLOWED; i++, at = at->next)
        path = record_follow(&CONTAINER_OF(at, struct change, link)->record, path);
    return path;
}

/* The sandbox never had this version, so whoever builds on it builds on what it would displace. */
static void retract_version(struct model *model, const char *path, const struct record *record)
{
    struct history *history = history_find(model, path);
    for (uint32_t i = history ? history->count : 0; i-- > 0;) {
        struct version *version = &history->versions[i];
        if (version->origin <= VERSION_UNREAD || !version_matches(&version->digest, &record->saved))
            continue;
        if (i > 0 && version_matches(&version[-1].digest, &record->operation.expected)) {
            history_remove(model, history, version);
        } else {
            *version =
                (struct version){.serial = version->serial, .digest = record->operation.expected};
            history_touch(model, history, STORE_NOW);
        }
        return;
    }
}

static void drop_content(struct change *change)
{
    const enum file_operation_kind kind = change->record.operation.kind;
    struct node *node = change->node;
    if (!node || (kind != FILE_PUT && kind != FILE_APPEND))
        return;
    if (is_among_writes(change))
        list_remove(&node->file->writes, &change->in_file);
    const struct change *save = pending_last_save(node);
    if (!save || save->order < change->order) {
        reading_outdate(node, false);
        node->stamp = STAMP_OUTDATED;
    }
}

/* The change has not met the file that the mount showed, which its other names may still have. */
static void doubt_other_names(const struct change *change)
{
    change->node->heard = 0;
    for (struct dentry *name = change->node->names; name; name = name->next_name) {
        name->news = LARGER(name->news, NEWS_REPORTED);
        if (name != change->name && !name->claims)
            watch_doubt(name->parent, DOUBT_WRONG);
    }
}

/* The view goes back to the sandbox's last word, which is asked for again. */
static void drop(struct model *model, struct change *change)
{
    struct node *node = change->node;
    drop_content(change);
    if (node) {
        if (node->directory)
            node->directory->own_time = false;
        else if (change->record.operation.kind == FILE_TOUCH)
            node->stamp = STAMP_OUTDATED;
        model->host->stale(node);
        doubt_other_names(change);
    }
    watch_doubt(change->name->parent, DOUBT_WRONG);
    if (change->from)
        watch_doubt(change->from->parent, DOUBT_WRONG);
    tree_hold(node);
    pending_remove(model, change);
    if (node && node->directory && remote_can_list(node))
        watch_lose(node);
    tree_release(node);
}

/*
 * A save by renaming is still a save when its temporary file cannot be renamed, which the sandbox
 * may have removed. ENOENT if it is no such save, or its bytes were not kept.
 */
static int turn_into_save(struct model *model, struct change *change)
{
    struct record *record = &change->record;
    if (record->operation.kind != FILE_RENAME || !record->saved.ours)
        return -ENOENT;
    const int result =
        record->saved.size > 0
            ? model->host->revive_body(model, &record->saved, &record->body, &record->body_hash)
            : 0;
    if (result < 0)
        return result;
    free((char *)record->operation.other);
    record->operation.other = NULL;
    record->operation.kind = FILE_PUT;
    record->operation.size = record->entry.size = record->saved.size;
    change->state = CHANGE_QUEUED;
    model->host->write_change(model, change, NULL, false);
    struct file *file = change->node ? tree_file(change->node) : NULL;
    /* After a restart the node may be as an old listing had it. */
    if (file && !file->writes.first && !file->revision && change->recovered) {
        reading_outdate(change->node, false);
        change->node->size = record->saved.size;
    }
    if (file)
        list_insert(&file->writes, file->writes.first, &change->in_file);
    return 0;
}

/* Drops it, and moves its data to the conflicts. */
static int give_up(struct model *model, struct change *change)
{
    if (turn_into_save(model, change) == -ENOSPC)
        return -ENOSPC;
    char *path = final_path(change);
    const int result =
        record_has_data(&change->record) ? model->host->unsent(model, change, path) : 0;
    if (result == 0) {
        retract_version(model, path, &change->record);
        drop(model, change);
        history_commit(model);
    }
    free(path);
    return result;
}

int settle_give_up_many(struct model *model, bool all)
{
    int result = 0;
    LIST_EACH (change, &model->pending->changes, struct change, link)
        if (result == 0 && (all || change->held) && change->state != CHANGE_SENDING)
            result = give_up(model, change);
    return result;
}

int settle_damaged(struct model *model, struct change *change)
{
    const enum record_stage stage = change->record.stage;
    change->record.stage = RECORD_DAMAGED;
    const int result = model->host->write_change(model, change, NULL, false);
    if (result < 0) {
        change->record.stage = stage;
        return result;
    }
    drop_content(change);
    if (change->node)
        model->host->stale(change->node);
    return 0;
}

/* The next change of its path displaces what it would have. */
static void pass_on(struct model *model, struct change *change)
{
    for (struct list_link *at = change->link.next; at; at = at->next) {
        struct change *later = CONTAINER_OF(at, struct change, link);
        const enum file_operation_kind kind = later->record.operation.kind;
        if (!text_equals(later->record.operation.path, change->record.operation.path))
            continue;
        if ((kind == FILE_PUT || kind == FILE_UNLINK) &&
            version_matches(&later->record.operation.expected, &change->record.saved))
            pending_inherit(model, later, change);
        return;
    }
}

static void settle_withdrawn(struct model *model, struct change *change)
{
    pass_on(model, change);
    if (change->record.stage == RECORD_TO_WITHDRAW) {
        pending_remove(model, change);
        return;
    }
    model->host->trouble(model, TROUBLE_DAMAGED, change, EIO);
    give_up(model, change);
}

/* ---- Refusals */

int settle_make_whole(struct model *model, struct change *change, uint64_t body, uint64_t hash)
{
    struct record *record = &change->record;
    const struct record before = *record;
    record->body = body;
    record->body_hash = hash;
    record->operation.size = record->entry.size;
    record->operation.is_ranged = false;
    const int result = model->host->write_change(model, change, NULL, false);
    if (result < 0)
        *record = before;
    else
        settle_unanswered(change, false);
    model->host->remove_body(model, result < 0 ? body : before.body);
    return result;
}

static void park(struct model *model, struct change *change, int refusal)
{
    model->host->trouble(model, TROUBLE_PARKED, change, refusal);
    model->pending->parked += !change->refusal;
    change->refusal = refusal;
    change->state = CHANGE_PARKED;
}

/* The sandbox's files are no longer what the change was made for, so waiting would not help. */
static bool is_overtaken(int refusal)
{
    return refusal == ENOENT || refusal == ENOTEMPTY || refusal == EEXIST || refusal == ENOTDIR ||
           refusal == EISDIR || refusal == EINVAL || refusal == ELOOP;
}

static void settle_overtaken(struct model *model, struct change *change, int refusal)
{
    const int turned = refusal == ENOENT ? turn_into_save(model, change) : -ENOENT;
    if (turned == -ENOSPC) {
        park(model, change, ENOSPC);
    } else if (turned < 0) {
        if (refusal != ENOENT || record_other_path(&change->record))
            model->host->trouble(model, TROUBLE_DROPPED, change, refusal);
        drop(model, change);
    }
}

static void settle_refusal(struct model *model, struct change *change, int refusal)
{
    const enum file_operation_kind kind = change->record.operation.kind;
    change->in_doubt = false;
    if (change->record.stage != RECORD_TO_SEND) {
        if (refusal == ECANCELED)
            settle_withdrawn(model, change);
        else
            park(model, change, refusal);
    } else if (record_has_data(&change->record)) {
        /* ESTALE: it changes part of a file that is in use there, and is another by now. */
        if ((refusal != ESTALE && refusal != FILE_SOURCE_GONE) || give_up(model, change) < 0)
            park(model, change, refusal);
    } else if (!is_overtaken(refusal) && kind != FILE_TOUCH) {
        park(model, change, refusal);
    } else {
        settle_overtaken(model, change, refusal);
    }
}

/* ---- Changes that were made */

/* What is at the change's path now, by the result if that says so and else by the change. */
static struct file_entry outcome_of(const struct change *change, const struct file_result *result)
{
    const struct node *node = change->node;
    struct file_entry entry = result->entry;
    const bool is_our_link = node && node->target && entry.size == strlen(node->target);
    if (!entry.stamp || (entry.type == FILE_SYMLINK && !is_our_link)) {
        entry = change->record.entry;
        entry.stamp = 0;
        entry.inode = node ? node->inode : 0;
        entry.links = node ? node->links : 1;
    }
    if (entry.type == FILE_SYMLINK)
        entry.target = node && node->target ? node->target : ".";
    return entry;
}

/* The node takes the sandbox's new stamp, unless that would hide a change by somebody else. */
static void take_stamp(const struct change *change, const struct file_result *result)
{
    struct node *node = change->node;
    const enum file_operation_kind kind = change->record.operation.kind;
    const uint64_t stamp = result->entry.stamp;
    if (kind == FILE_RMDIR || kind == FILE_COMPARE || (node->directory && kind != FILE_MKDIR))
        return;
    const bool was_empty = kind == FILE_APPEND && !node->stamp &&
                           result->entry.size == change->record.operation.size &&
                           result->entry.size == change->record.entry.size;
    if (change->record.stage != RECORD_TO_SEND) {
        node->stamp = STAMP_OUTDATED;
    } else if (kind == FILE_PUT || kind == FILE_SYMLINK_TO || kind == FILE_MKDIR || was_empty) {
        const bool is_ours = !stamp || result->entry.type == node->type;
        tree_set_inode(node, is_ours ? result->entry.inode : 0);
        node->stamp = is_ours ? stamp : STAMP_OUTDATED;
    } else if (node->stamp != STAMP_OUTDATED) {
        /* After an unlink its other names have a new ctime, and so a new stamp. */
        const bool is_ours =
            node->stamp && result->stamp_before == node->stamp &&
            (kind != FILE_APPEND || result->entry.size == change->record.entry.size) &&
            (kind != FILE_TOUCH || result->entry.mtime == change->record.entry.mtime);
        if (kind == FILE_UNLINK || !stamp || !node->stamp)
            node->stamp = 0;
        else
            node->stamp = is_ours ? stamp : STAMP_OUTDATED;
    }
}

static void take_outcome(struct model *model, const struct change *change,
                         const struct file_result *result)
{
    struct node *node = change->node;
    struct dentry *name = change->name;
    const enum file_operation_kind kind = change->record.operation.kind;
    if (kind != FILE_COMPARE) {
        const struct file_entry entry = outcome_of(change, result);
        remote_infer(name, &entry, change->sent);
    }
    if (change->from)
        remote_infer(change->from, &(struct file_entry){0}, change->sent);
    /* What an earlier mount showed may be far from what its change has met. */
    if (change->recovered) {
        watch_doubt(name->parent, DOUBT_WRONG);
        if (change->from)
            watch_doubt(change->from->parent, DOUBT_WRONG);
    }
    if (!node)
        return;
    const uint64_t inode = node->inode;
    take_stamp(change, result);
    /* A save replaces the file, and a name that it did not know to link again keeps the old one. */
    for (struct dentry *other = node->names; other && node->inode != inode;
         other = other->next_name)
        if (other != name)
            other->news = LARGER(other->news, NEWS_REPORTED);
    if (name->remote.type == node->type && name->remote.stamp == node->stamp)
        node->heard = LARGER(node->heard, name->heard);
    /* A result that the guest repeats from a receipt says nothing of what the change has met. */
    if (node->stamp == STAMP_OUTDATED ||
        (result->entry.stamp ? result->entry.mode != change->record.entry.mode : inode != 0))
        doubt_other_names(change);
    /* The echo of our own write. */
    if (name->news == NEWS_WRITTEN && name->remote.stamp == result->entry.stamp &&
        is_among_writes(change) && node->stamp == result->entry.stamp)
        name->news = NEWS_REPORTED;
    if (is_among_writes(change))
        model->host->delivered(node, change);
    else if (node->type == FILE_REGULAR && !pending_last_save(node))
        model->host->confirmed(node, 0);
}

static void settle_done(struct model *model, struct change *change,
                        const struct file_result *result)
{
    const enum file_operation_kind kind = change->record.operation.kind;
    take_outcome(model, change, result);
    struct node *node = tree_hold(change->node);
    if (result->kept == KEPT_CONFLICT) {
        pending_release(model, change);
        list_append(&model->pending->collecting, &change->link);
        change->record.stage = RECORD_TO_COLLECT;
        model->host->write_change(model, change, NULL, false);
        model->host->work(model, NULL);
    } else {
        pending_remove(model, change);
    }
    /* A directory that was made or moved is not watched. */
    if (node && node->directory && (kind == FILE_MKDIR || kind == FILE_RENAME) &&
        !tree_is_removed(node))
        watch_lose(node);
    tree_release(node);
}

void settle_result(struct model *model, struct change *change, const struct file_result *result)
{
    if (change->record.operation.kind == FILE_CREATE)
        barrier_settle(model, change, result);
    else if (result->refusal)
        settle_refusal(model, change, result->refusal);
    else
        settle_done(model, change, result);
    history_commit(model);
}
