#include "fs/model/restore.h"

#include "fs/model/reading.h"

#include <string.h>

static void vacate(struct dentry *name)
{
    if (!name->node)
        return;
    struct node *node = tree_hold(name->node);
    const struct model_host *host = model_of(node)->host;
    host->stale(node);
    host->stale(name->parent);
    if (node->directory)
        tree_unbind_below(node);
    tree_unbind(name);
    tree_release(node);
}

/* Until the sandbox is asked, it is taken to have what the name shows. */
static void assume(struct dentry *name)
{
    const struct file_entry entry = tree_entry(name->node);
    tree_set_remote(name, &entry);
    name->source = REPORT_INFERRED;
    name->placed = true;
    name->parent->directory->digest = 0;
}

/* The change was made there, so the directories on the way were there too. */
static struct dentry *name_at(struct model *model, const char *path)
{
    struct node *directory = model->tree.root;
    for (;;) {
        const size_t length = strcspn(path, "/");
        char *part = mem_copy(path, length);
        struct dentry *name = tree_name(directory, part);
        free(part);
        if (!path[length])
            return name;
        if (!name->node || !name->node->directory) {
            vacate(name);
            tree_create(name, FILE_DIRECTORY, 0)->mode = 0755;
            assume(name);
        }
        directory = name->node;
        path += length + 1;
    }
}

/* A node as the record describes it: the one at that name, if it can be. */
static struct node *node_at(struct dentry *name, const struct record *record, bool is_new)
{
    const struct file_entry *entry = &record->entry;
    struct node *node = name->node;
    if (entry->type == FILE_ABSENT || (node && node->type == entry->type && !is_new))
        return node;
    /* Only the change that makes a symlink has its target. */
    if (entry->type == FILE_SYMLINK && record->operation.kind != FILE_SYMLINK_TO)
        return NULL;
    vacate(name);
    node = tree_create(name, entry->type, 0);
    node->mode = entry->mode;
    node->size = entry->size - (record->operation.kind == FILE_APPEND ? record->operation.size : 0);
    node->mtime = node->ctime = entry->mtime;
    node->stamp = entry->stamp;
    if (entry->type == FILE_SYMLINK)
        tree_set_target(node, record->operation.other);
    if (record->operation.kind == FILE_LINK && !name->claims)
        assume(name);
    name->placed = true;
    return node;
}

static void restore_write(struct change *change)
{
    const struct record *record = &change->record;
    /* A save names the file's other links in changes of their own. */
    const struct node *old = change->name->node;
    const bool builds_on_pending =
        record->operation.is_ranged && old && old->file && old->file->writes.first;
    const bool parts = record->operation.kind == FILE_PUT && old && !builds_on_pending &&
                       (!change->name->claims || old->names->next_name);
    struct node *node = change->node = node_at(change->name, record, parts);
    if (!node)
        return;
    struct file *file = tree_file(node);
    if (record->operation.kind == FILE_PUT)
        reading_outdate(node, false);
    /* The stored listing may show the file from before this append, or after. */
    if (record->operation.kind == FILE_APPEND && !file->writes.first)
        node->stamp = record->entry.stamp;
    /* Nor does a size tell which version a ranged save builds on. */
    if (record->operation.is_ranged)
        node->stamp = 0;
    node->size = record->entry.size;
    node->mode = record->entry.mode;
    node->mtime = node->ctime = record->entry.mtime;
    file->digest = record->saved;
    file->digest.kind = record->saved.kind ? EXPECT_TIMES : EXPECT_ANYTHING;
    if (record->stage != RECORD_TO_SEND)
        node->stamp = STAMP_OUTDATED;
}

static bool is_described(const struct node *node, const struct file_entry *entry)
{
    return node->size == entry->size && node->mtime == entry->mtime;
}

static void restore_second_name(struct model *model, struct change *change)
{
    const bool moves = change->record.operation.kind == FILE_RENAME;
    struct dentry *from = name_at(model, change->record.operation.other), *to = change->name;
    const struct file_entry *entry = &change->record.entry;
    change->from = moves ? from : NULL;
    /* The stored listings may show it as done. */
    if (!from->node && to->node && to->node->type == entry->type && !to->claims &&
        (to->node->directory || is_described(to->node, entry))) {
        change->node = to->node;
        return;
    }
    const struct node *old = from->node;
    const bool is_other = old && old->type == FILE_REGULAR && !old->claims && entry->type &&
                          !is_described(old, entry);
    struct node *node = node_at(from, &change->record, is_other);
    if (node && (node == to->node || tree_contains(node, to->parent) ||
                 (to->node && tree_contains(to->node, from->parent))))
        return;
    change->node = node;
    vacate(to);
    if (node)
        tree_bind(to, node);
    to->placed = node;
    if (node && moves)
        tree_unbind(from);
}

static void restore_edit(struct model *model, struct change *change)
{
    const struct record *record = &change->record;
    const enum file_operation_kind kind = record->operation.kind;
    if (kind == FILE_PUT || kind == FILE_APPEND) {
        restore_write(change);
    } else if (kind == FILE_RENAME || kind == FILE_LINK) {
        restore_second_name(model, change);
    } else if (kind == FILE_UNLINK || kind == FILE_RMDIR) {
        vacate(change->name);
    } else if (kind != FILE_CREATE) {
        const bool is_made = kind == FILE_MKDIR || kind == FILE_SYMLINK_TO;
        struct node *node = change->node = node_at(change->name, record, kind == FILE_SYMLINK_TO);
        if (node && kind == FILE_CHMOD)
            node->mode = record->operation.mode;
        if (node && kind == FILE_TOUCH)
            node->mtime = record->operation.mtime;
        if (node && node->directory && is_made && !node->directory->listing)
            node->directory->listing = LISTING_STORED;
    }
}

void restore_change(struct model *model, const struct record *record)
{
    struct change *change = MEM_NEW(struct change);
    change->record = *record;
    change->recovered = change->in_doubt = true;
    if (record->stage != RECORD_TO_COLLECT) {
        change->name = name_at(model, record->operation.path);
        restore_edit(model, change);
    }
    pending_attach(model, change);
}
