#include "fs/model/edit.h"

#include "core/base/path.h"
#include "fs/model/edit_internal.h"
#include "fs/model/reading.h"
#include "fs/model/save.h"
#include "fs/model/vacated.h"
#include "fs/model/view.h"

#include <string.h>

void edit_touch_parent(const struct dentry *name)
{
    struct node *parent = name->parent;
    parent->mtime = parent->ctime = model_now(model_of(parent));
    parent->directory->own_time = true;
}

struct node *edit_new_node(struct dentry *name, enum file_type type, uint32_t mode)
{
    struct node *node = tree_create(name, type, 0);
    node->mode = mode;
    node->mtime = node->ctime = model_now(model_of(node));
    if (type == FILE_REGULAR)
        tree_file(node)->made_here = true;
    edit_touch_parent(name);
    return node;
}

struct change *edit_prepare(enum file_operation_kind kind, struct dentry *name, struct node *node)
{
    struct change *change = pending_prepare(kind, name, node);
    const struct revision *revision = tree_revision(node);
    if (revision && change->record.entry.type) {
        change->record.entry.size = revision->size_before;
        change->record.entry.mtime = change->record.operation.mtime = revision->mtime_before;
    }
    return change;
}

int edit_check_length(const struct dentry *name)
{
    char *path = tree_name_path(name);
    const bool fits = strlen(path) <= PATH_LENGTH_LIMIT;
    free(path);
    return fits ? 0 : -ENAMETOOLONG;
}

int edit_create(struct dentry *name, uint32_t mode, enum revision_kind kind, uint64_t body,
                const struct author *author)
{
    const int result = edit_check_length(name);
    if (result < 0)
        return result;
    struct node *node = edit_new_node(name, FILE_REGULAR, mode);
    revision_begin(node, kind, body, author);
    vacated_compare(name, node, author);
    return 0;
}

static int add_for_new_node(struct change *change, const struct author *author)
{
    struct dentry *name = change->name;
    change->record.operation.expected.kind = EXPECT_ABSENT;
    const int result = pending_add(change, author);
    if (result < 0)
        tree_unbind(name);
    else
        name->placed = true;
    return result;
}

int edit_mkdir(struct dentry *name, uint32_t mode, const struct author *author)
{
    struct node *node = edit_new_node(name, FILE_DIRECTORY, mode);
    node->directory->own_time = true;
    node->directory->listing = LISTING_POLLED;
    node->directory->asked = tree_tick(node->tree);
    return add_for_new_node(edit_prepare(FILE_MKDIR, name, node), author);
}

int edit_symlink(struct dentry *name, const char *target, const struct author *author)
{
    struct node *node = edit_new_node(name, FILE_SYMLINK, 0777);
    tree_set_target(node, target);
    node->size = strlen(target);
    struct change *change = edit_prepare(FILE_SYMLINK_TO, name, node);
    change->record.operation.other = mem_string(target);
    const int result = add_for_new_node(change, author);
    /* The sandbox would otherwise give it a time of its own. */
    if (result == 0)
        edit_touch(node, node->mtime, author);
    return result;
}

void edit_copy_history(const struct dentry *from, const struct dentry *to)
{
    char *old_path = tree_name_path(from), *path = tree_name_path(to);
    history_copy(model_of(to->parent), old_path, path);
    free(old_path);
    free(path);
}

int edit_link(struct node *node, struct dentry *name, const struct author *author)
{
    int result = revision_end_partial(node);
    if (result == 0)
        result = tree_revision(node) ? edit_check_length(name) : save_link(node, name, author);
    if (result < 0)
        return result;
    edit_copy_history(node->names, name);
    tree_bind(name, node);
    edit_touch_parent(name);
    node->links++;
    node->ctime = model_now(model_of(node));
    history_commit(model_of(node));
    return 0;
}

void edit_end_history(const struct dentry *name)
{
    struct model *model = model_of(name->parent);
    struct history *history = history_at(name);
    if (!history_has_readers(model, history)) {
        if (history)
            history_forget(model, history->path);
    } else if (history_known(history)) {
        history_add(model, history, (struct version){.origin = VERSION_REMOVED});
    }
}

int edit_unlink_remotely(struct dentry *name, const struct author *author)
{
    struct change *change = edit_prepare(FILE_UNLINK, name, name->node);
    if (history_has_readers(model_of(name->node), history_at(name)))
        reading_keep(name->node);
    const struct base base = base_for(name, author->program, BASE_TO_DELETE);
    base_apply(name, &base, &change->record);
    return pending_add(change, author);
}

void edit_drop_name(struct dentry *name)
{
    struct node *node = tree_hold(name->node);
    node->links -= node->links > 1;
    node->ctime = model_now(model_of(node));
    edit_touch_parent(name);
    tree_unbind(name);
    /* What was heard under this name may not speak for the others, nor what was read blindly. */
    const struct file *file = node->names && !node->inode ? node->file : NULL;
    if (file && !file->digest.ours && !file->revision && !file->writes.first)
        reading_outdate(node, false);
    for (struct dentry *other = node->names; other; other = other->next_name)
        other->news = LARGER(other->news, NEWS_REPORTED);
    view_claim(node);
    view_release(node);
    tree_release(node);
}

int edit_end_partial_elsewhere(struct dentry *name)
{
    struct node *node = name->node;
    if (!node->names->next_name)
        return 0;
    if (node->names == name && name->next_name->placed && revision_is(node, REVISION_APPEND))
        tree_put_last(name);
    return revision_end_partial(node);
}

int edit_unlink(struct dentry *name, const struct author *author)
{
    struct model *model = model_of(name->parent);
    int result = edit_end_partial_elsewhere(name);
    model->host->secure(name->node);
    if (result == 0 && name->placed)
        result = edit_unlink_remotely(name, author);
    if (result < 0)
        return result;
    if (name->placed)
        edit_end_history(name);
    edit_drop_name(name);
    view_resume(name);
    history_commit(model);
    return 0;
}

int edit_rmdir(struct dentry *name, const struct author *author)
{
    const int result = pending_add(edit_prepare(FILE_RMDIR, name, name->node), author);
    if (result == 0)
        edit_drop_name(name);
    return result;
}

/* Given our time, another version of the same size would pass for the one that the mount has. */
static struct file_expectation version_to_touch(const struct node *node)
{
    if (node->file && node->file->digest.kind == EXPECT_CONTENT)
        return node->file->digest;
    return (struct file_expectation){
        .kind = EXPECT_TIMES, .size = node->size, .mtime = node->mtime};
}

static int set_attributes(struct node *node, enum file_operation_kind kind, uint32_t mode,
                          int64_t mtime, const struct author *author)
{
    int result = revision_end_append(node);
    /* A revision carries its mode and time with it, and the root's stay on this computer. */
    if (result == 0 && node->names && !tree_revision(node)) {
        struct change *change = edit_prepare(kind, node->names, node);
        change->record.entry.mode = change->record.operation.mode = mode;
        change->record.entry.mtime = change->record.operation.mtime = mtime;
        if (kind == FILE_TOUCH && node->type == FILE_REGULAR)
            change->record.operation.expected = version_to_touch(node);
        result = pending_add(change, author);
    }
    if (result < 0)
        return result;
    node->mode = mode;
    node->mtime = mtime;
    node->ctime = model_now(model_of(node));
    return 0;
}

int edit_chmod(struct node *node, uint32_t mode, const struct author *author)
{
    return set_attributes(node, FILE_CHMOD, mode, node->mtime, author);
}

int edit_touch(struct node *node, int64_t mtime, const struct author *author)
{
    const int result = set_attributes(node, FILE_TOUCH, node->mode, mtime, author);
    if (result == 0 && node->directory)
        node->directory->own_time = true;
    if (result == 0 && !tree_revision(node)) {
        reading_retime(node);
        history_commit(model_of(node));
    }
    return result;
}
