#include "fs/model/save.h"

#include "core/files/digest.h"
#include "fs/model/audit.h"
#include "fs/model/pending.h"
#include "fs/model/reading.h"
#include "fs/model/revision.h"

int save_from_bytes(struct model *model, const struct buf *bytes, struct save *save)
{
    save->size = bytes->length;
    save->digest = digest_expectation(bytes->data, bytes->length);
    save->digest.ours = save->is_text = true;
    save->digest.mtime = model_now(model);
    save->body = save->body_hash = 0;
    return bytes->length ? model->host->write_body(model, bytes, &save->body, &save->body_hash) : 0;
}

int save_link(struct node *node, struct dentry *name, const struct author *author)
{
    struct change *change = pending_prepare(FILE_LINK, name, node);
    change->record.operation.other = tree_path(node);
    change->record.operation.expected =
        base_for(name, author ? author->program : 0, BASE_TO_SAVE).expected;
    const int result = pending_add(change, author);
    name->placed |= result == 0;
    return result;
}

static struct change *describe(struct node *node, const struct save *save)
{
    struct change *change = pending_prepare(save->kind, node->names, node);
    struct record *record = &change->record;
    record->body = save->body;
    record->body_hash = save->body_hash;
    record->saved = save->digest;
    record->entry.size = save->digest.size;
    record->entry.mtime = record->operation.mtime = save->digest.mtime;
    record->operation.size = save->size;
    if (save->kind == FILE_APPEND) {
        record->operation.expected = save->base.expected;
        return change;
    }
    if (save->is_ranged) {
        record->operation.is_ranged = true;
        record->operation.source_size = node->file->revision->size_before;
        record->operation.source_mtime = node->file->revision->mtime_before;
    }
    record->operation.manner = save->manner;
    record->operation.predecessor = mem_string(node->file->backup_path);
    base_apply(node->names, &save->base, record);
    record->operation.expected.has_mode = node->names->placed;
    record->operation.expected.mode = save->base_mode;
    record->operation.expected.stamp = save->base_stamp;
    return change;
}

int save_enter(struct node *node, const struct save *save, const struct author *author)
{
    struct file *file = tree_file(node);
    struct change *change = describe(node, save);
    const int result = pending_add(change, author);
    if (result < 0)
        return result;
    /* What is cached stays the base of a ranged save. */
    if (save->is_ranged)
        file->generation++;
    else if (save->kind == FILE_PUT)
        reading_outdate(node, true);
    file->digest = save->digest;
    file->is_text = save->is_text;
    node->size = save->digest.size;
    node->mtime = save->digest.mtime;
    node->names->placed = true;
    if (save->kind == FILE_APPEND)
        return 0;
    free(file->backup_path);
    file->backup_path = NULL;
    node->appeared = false;
    /* The sandbox saves by renaming, which is no change to the directory as the user sees it. */
    node->names->parent->directory->own_time = true;
    for (struct dentry *name = node->names->next_name; name; name = name->next_name) {
        const int linked = save_link(node, name, author);
        if (linked < 0)
            model_of(node)->host->trouble(model_of(node), TROUBLE_DROPPED, change, -linked);
    }
    return 0;
}

struct history *save_note(const struct dentry *name, const struct version *version,
                          uint64_t program)
{
    struct model *model = model_of(name->parent);
    char *path = tree_name_path(name);
    struct history *history = history_obtain(model, path);
    struct version saved = *version;
    saved.is_text &= audit_covers(path);
    saved.time = model_now(model);
    const uint32_t serial = history_add(model, history, saved)->serial;
    if (history_reader(history, program))
        history_set_reader(model, history, program, serial);
    free(path);
    return history;
}

void save_note_merged(struct node *node, const struct buf *merged, uint64_t number)
{
    struct model *model = model_of(node);
    for (const struct dentry *name = node->names; name; name = name->next_name) {
        const struct version *before = history_latest(history_at(name));
        const struct version version = {.origin = VERSION_MERGED,
                                        .parent = before ? before->serial : 0,
                                        .is_text = true,
                                        .digest = node->file->digest,
                                        .number = number};
        struct history *history = save_note(name, &version, 0);
        if (name == node->names) {
            audit_theirs(model, history, merged, NULL);
            model->host->merged(model, history->path);
        }
    }
    model->host->outdated(node, false);
    model->host->stale(node);
    model->host->happened(EVENT_WRITTEN, node->names, NULL);
}

int save_merged(struct node *node, const struct buf *merged, const struct author *author)
{
    struct model *model = model_of(node);
    const struct version *latest = history_latest(history_at(node->names));
    struct save save = {.kind = FILE_PUT, .manner = FILE_REWRITES, .base_mode = node->mode};
    save.base.expected = node->file->digest;
    if (latest && version_matches(&latest->digest, &node->file->digest))
        save.base = (struct base){latest->digest, latest->serial, latest->serial, true, false};
    reading_keep(node);
    int result = save_from_bytes(model, merged, &save);
    if (result == 0 && (result = save_enter(node, &save, author)) < 0)
        model->host->remove_body(model, save.body);
    return result;
}
