/* edit_rename, which is also how many programs save. */
#include "fs/model/edit_internal.h"
#include "fs/model/reading.h"
#include "fs/model/save.h"
#include "fs/model/vacated.h"
#include "fs/model/view.h"
#include "fs/model/watch.h"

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
    const int result = from->placed ? edit_unlink_remotely(from, author) : 0;
    if (result < 0)
        return result;
    if (from->placed)
        edit_end_history(from);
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
    struct change *change = edit_prepare(FILE_RENAME, to, node);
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
        vacated_note(from);
    if (save->is_save)
        save_note(to, &save->version, author->program);
    else
        edit_copy_history(from, to);
    edit_end_history(from);
}

static void move_name(struct dentry *from, struct dentry *to, bool placed)
{
    struct node *node = from->node;
    if (to->node)
        edit_drop_name(to);
    tree_bind(to, node);
    tree_unbind(from);
    to->placed = placed;
    edit_touch_parent(from);
    edit_touch_parent(to);
    node->ctime = model_now(model_of(node));
    if (node->directory)
        watch_lose(node);
    view_resume(from);
}

int edit_rename(struct dentry *from, struct dentry *to, const struct author *author)
{
    struct node *node = from->node;
    struct model *model = model_of(node);
    int result = edit_check_length(to);
    if (result == 0)
        result = revision_end_partial(node);
    if (result == 0 && to->node)
        result = edit_end_partial_elsewhere(to);
    if (result < 0)
        return result;
    const bool alone = edit_renames_revision_alone(from, to);
    struct renamed_save save = {.succeeds = vacated_compare(to, node, author)};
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
