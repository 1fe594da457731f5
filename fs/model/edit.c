#include "fs/model/edit.h"

#include "core/base/path.h"
#include "core/base/text.h"
#include "fs/model/pending.h"
#include "fs/model/reading.h"
#include "fs/model/save.h"
#include "fs/model/view.h"
#include "fs/model/watch.h"

#include <string.h>

#define VACATED_FOR (5 * FILE_SECOND)

static void touch_parent(const struct dentry *name)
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
    touch_parent(name);
    return node;
}

/* A revision travels apart, so a change describes the file without it. */
static struct change *prepare(enum file_operation_kind kind, struct dentry *name, struct node *node)
{
    struct change *change = pending_prepare(kind, name, node);
    const struct revision *revision = tree_revision(node);
    if (revision && change->record.entry.type) {
        change->record.entry.size = revision->size_before;
        change->record.entry.mtime = change->record.operation.mtime = revision->mtime_before;
    }
    return change;
}

static void forget_vacated(struct model *model)
{
    tree_release(model->vacated);
    free(model->vacated_path);
    model->vacated = NULL;
    model->vacated_path = NULL;
}

/* An editor saves by renaming the old version away, and that is still a save over the path. */
static bool compare_if_vacated(const struct dentry *name, struct node *successor,
                               const struct author *author)
{
    struct model *model = model_of(name->parent);
    struct node *old = model->vacated;
    if (!old || !text_equals(name->name, path_name(model->vacated_path)))
        return false;
    char *path = tree_name_path(name);
    const bool is_vacated = text_equals(path, model->vacated_path) && old->names &&
                            old != successor && !tree_revision(old) &&
                            model_now(model) - model->vacated_time < VACATED_FOR;
    if (is_vacated) {
        struct change *change = prepare(FILE_COMPARE, old->names, old);
        change->record.operation.other = mem_string(path);
        const struct base base = base_for(old->names, author->program, BASE_TO_DELETE);
        base_apply(old->names, &base, &change->record);
        struct file *file = successor->file;
        if (pending_add(change, author) == 0 && file && file->made_here && !file->backup_path)
            file->backup_path = tree_path(old);
        forget_vacated(model);
    }
    free(path);
    return is_vacated;
}

static void note_vacated(const struct dentry *from)
{
    struct model *model = model_of(from->node);
    if (from->node->type != FILE_REGULAR || text_ends_with(from->name, ".lock") ||
        !history_known(history_at(from)))
        return;
    forget_vacated(model);
    model->vacated = tree_hold(from->node);
    model->vacated_path = tree_name_path(from);
    model->vacated_time = model_now(model);
}

static int check_length(const struct dentry *name)
{
    char *path = tree_name_path(name);
    const bool fits = strlen(path) <= PATH_LENGTH_LIMIT;
    free(path);
    return fits ? 0 : -ENAMETOOLONG;
}

int edit_create(struct dentry *name, uint32_t mode, enum revision_kind kind, uint64_t body,
                const struct author *author)
{
    const int result = check_length(name);
    if (result < 0)
        return result;
    struct node *node = edit_new_node(name, FILE_REGULAR, mode);
    revision_begin(node, kind, body, author);
    compare_if_vacated(name, node, author);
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
    return add_for_new_node(prepare(FILE_MKDIR, name, node), author);
}

int edit_symlink(struct dentry *name, const char *target, const struct author *author)
{
    struct node *node = edit_new_node(name, FILE_SYMLINK, 0777);
    tree_set_target(node, target);
    node->size = strlen(target);
    struct change *change = prepare(FILE_SYMLINK_TO, name, node);
    change->record.operation.other = mem_string(target);
    const int result = add_for_new_node(change, author);
    /* The sandbox would otherwise give it a time of its own. */
    if (result == 0)
        edit_touch(node, node->mtime, author);
    return result;
}

static void copy_history(const struct dentry *from, const struct dentry *to)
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
        result = tree_revision(node) ? check_length(name) : save_link(node, name, author);
    if (result < 0)
        return result;
    copy_history(node->names, name);
    tree_bind(name, node);
    touch_parent(name);
    node->links++;
    node->ctime = model_now(model_of(node));
    history_commit(model_of(node));
    return 0;
}

/* A program that has read the file may yet save under this name. */
static void end_history(const struct dentry *name)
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

static int unlink_remotely(struct dentry *name, const struct author *author)
{
    struct change *change = prepare(FILE_UNLINK, name, name->node);
    if (history_has_readers(model_of(name->node), history_at(name)))
        reading_keep(name->node);
    const struct base base = base_for(name, author->program, BASE_TO_DELETE);
    base_apply(name, &base, &change->record);
    return pending_add(change, author);
}

static void drop_name(struct dentry *name)
{
    struct node *node = tree_hold(name->node);
    node->links -= node->links > 1;
    node->ctime = model_now(model_of(node));
    touch_parent(name);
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

/* What is being appended to a file goes under a name that stays. */
static int end_partial_elsewhere(struct dentry *name)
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
    int result = end_partial_elsewhere(name);
    model->host->secure(name->node);
    if (result == 0 && name->placed)
        result = unlink_remotely(name, author);
    if (result < 0)
        return result;
    if (name->placed)
        end_history(name);
    drop_name(name);
    view_resume(name);
    history_commit(model);
    return 0;
}

int edit_rmdir(struct dentry *name, const struct author *author)
{
    const int result = pending_add(prepare(FILE_RMDIR, name, name->node), author);
    if (result == 0)
        drop_name(name);
    return result;
}

static bool stays_under_another_name(const struct dentry *from)
{
    const struct revision *revision = tree_revision(from->node);
    for (const struct dentry *name = from->node->names; name; name = name->next_name)
        if (name != from && name->placed && revision->kind != REVISION_NEW)
            return true;
    return false;
}

/*
 * What the sandbox has of a file that is being written is an older version, or a lock's empty
 * stand-in. That must never replace another file, so the revision goes straight to the new name.
 */
bool edit_renames_revision_alone(const struct dentry *from, const struct dentry *to)
{
    const struct revision *revision = tree_revision(from->node);
    if (!revision || (revision->kind == REVISION_APPEND && from->placed) ||
        (from->placed && stays_under_another_name(from)))
        return false;
    return revision->kind == REVISION_NEW || !from->placed || to->placed ||
           revision->size_before == 0;
}

static int rename_revision(struct dentry *from, struct dentry *to, const struct author *author)
{
    struct revision *revision = from->node->file->revision;
    const int result = from->placed ? unlink_remotely(from, author) : 0;
    if (result < 0)
        return result;
    if (from->placed)
        end_history(from);
    base_prepare(to);
    if (!stays_under_another_name(from)) {
        revision->kind = REVISION_NEW;
        revision->author = *author;
        revision->base_mode = to->node ? to->node->mode : from->node->mode;
    }
    return 0;
}

/* A program that saves by renaming would give its new file the owner itself, if it could see it. */
static char *take_predecessor(const struct node *node, const struct dentry *to)
{
    if (!node->file || !node->file->made_here)
        return NULL;
    char *backup = node->file->backup_path;
    node->file->backup_path = NULL;
    return backup || !to->node ? backup : tree_name_path(to);
}

/* A file of the user's own that is renamed over a path is a save there. */
struct renamed_save {
    struct version version;
    struct base base;
    struct buf merged;
    bool is_save;
    bool succeeds; /* it takes the name of a version that was renamed away */
    bool merges;
};

static int prepare_save(const struct dentry *from, const struct dentry *to,
                        const struct author *author, struct renamed_save *save)
{
    struct node *node = from->node;
    struct model *model = model_of(node);
    struct history *history = history_at(from);
    const struct version *known = history_known(history);
    const struct file_expectation shown = {
        .kind = EXPECT_TIMES, .size = node->size, .mtime = node->mtime};
    save->is_save = node->type == FILE_REGULAR && known && known->digest.ours &&
                    version_matches(&known->digest, &shown) &&
                    (to->placed || !history_has_readers(model, history));
    if (to->node && history_known(history_at(to)))
        base_prepare(to);
    save->base = base_for(to, author->program, BASE_TO_SAVE);
    save->base.may_merge &= save->is_save;
    if (!save->is_save) {
        reading_keep(node);
        return 0;
    }
    save->version = *known;
    save->version.origin = VERSION_SAVED;
    save->version.parent = save->base.serial;
    struct buf bytes = {0};
    save->merges = known->is_text && save->base.serial && !tree_revision(node) && node->file &&
                   version_matches(&known->digest, &node->file->digest) &&
                   (node->size == 0 || model->host->read(node, &bytes)) &&
                   base_merge(to, &save->base, &bytes, &save->merged);
    buf_free(&bytes);
    return save->merges ? save_merged(node, &save->merged, author) : 0;
}

static int enter_rename(struct dentry *from, struct dentry *to, const struct author *author,
                        struct renamed_save *save)
{
    struct node *node = from->node;
    struct change *change = prepare(FILE_RENAME, to, node);
    struct record *record = &change->record;
    change->from = from;
    change->urgent = node->file && node->file->was_synced;
    record->operation.other = tree_name_path(from);
    record->operation.predecessor = take_predecessor(node, to);
    base_apply(to, &save->base, record);
    if (save->is_save) {
        record->saved = save->merges ? node->file->digest : save->version.digest;
        record->operation.expected.has_mode = to->placed && to->node->type == FILE_REGULAR;
        record->operation.expected.mode = to->placed ? to->node->mode : 0;
    }
    const int result = pending_add(change, author);
    if (result < 0)
        return result;
    save->version.journal = record->journal;
    save->version.number = record->operation.number;
    return 0;
}

static void move_history(const struct dentry *from, const struct dentry *to,
                         const struct author *author, const struct renamed_save *save)
{
    if (from->node->directory) {
        char *old_path = tree_name_path(from), *path = tree_name_path(to);
        history_move_below(model_of(from->node), old_path, path);
        free(old_path);
        free(path);
        return;
    }
    /* The next temporary file of that name is no save over this one. */
    if (!to->node && !save->is_save && !save->succeeds)
        note_vacated(from);
    if (save->is_save)
        save_note(to, &save->version, author->program);
    else
        copy_history(from, to);
    end_history(from);
}

static void move_name(struct dentry *from, struct dentry *to, bool placed)
{
    struct node *node = from->node;
    if (to->node)
        drop_name(to);
    tree_bind(to, node);
    tree_unbind(from);
    to->placed = placed;
    touch_parent(from);
    touch_parent(to);
    node->ctime = model_now(model_of(node));
    if (node->directory)
        watch_lose(node);
    view_resume(from);
}

int edit_rename(struct dentry *from, struct dentry *to, const struct author *author)
{
    struct node *node = from->node;
    struct model *model = model_of(node);
    int result = check_length(to);
    if (result == 0)
        result = revision_end_partial(node);
    if (result == 0 && to->node)
        result = end_partial_elsewhere(to);
    if (result < 0)
        return result;
    const bool alone = edit_renames_revision_alone(from, to);
    struct renamed_save save = {.succeeds = compare_if_vacated(to, node, author)};
    if (to->node)
        model->host->secure(to->node);
    if (alone)
        result = rename_revision(from, to, author);
    else if ((result = prepare_save(from, to, author, &save)) == 0 &&
             (result = enter_rename(from, to, author, &save)) == 0)
        move_history(from, to, author, &save);
    if (result == 0)
        move_name(from, to, !alone || to->placed);
    if (save.merges && node->file->digest.hash != save.version.digest.hash)
        save_note_merged(node, &save.merged, 0);
    buf_free(&save.merged);
    history_commit(model);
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
        struct change *change = prepare(kind, node->names, node);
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
