#include "fs/volume/edit.h"

#include "core/base/path.h"
#include "core/base/text.h"
#include "fs/volume/barrier.h"
#include "fs/volume/content.h"
#include "fs/volume/listing.h"
#include "fs/volume/outbox.h"
#include "fs/volume/publish.h"
#include "fs/volume/revision.h"
#include "fs/volume/seen.h"

#include <string.h>

enum { VACATED_MS = 5000 };

int64_t edit_now(void)
{
    struct timespec now;
    clock_gettime(CLOCK_REALTIME, &now);
    return file_time(now);
}

static bool has_revision(const struct node *node)
{
    return node->file && node->file->revision;
}

void edit_touch_parent(struct dentry *name)
{
    struct node *parent = name->parent;
    parent->mtime = parent->ctime = edit_now();
    parent->own_time = true;
    parent->directory->digest = 0;
    name->touched = tree_tick(parent->tree);
}

static int add(struct change *change)
{
    return outbox_add(volume_of(change->name->parent), change, NULL);
}

struct node *edit_new_node(struct dentry *name, enum file_type type, uint32_t mode)
{
    struct node *node = tree_create(name, type, 0);
    node->made_here = true;
    node->mode = mode;
    node->mtime = node->ctime = edit_now();
    edit_touch_parent(name);
    return node;
}

static void forget_vacated(struct volume *volume)
{
    tree_release(volume->vacated);
    free(volume->vacated_path);
    volume->vacated = NULL;
    volume->vacated_path = NULL;
}

/* An editor saves by renaming the old version away, and that is still a save over the path. */
static void compare_if_vacated(const struct dentry *name, struct node *successor)
{
    struct volume *volume = volume_of(name->parent);
    struct node *old = volume->vacated;
    if (!old || !text_equals(name->name, path_name(volume->vacated_path)))
        return;
    char *path = tree_name_path(name);
    if (text_equals(path, volume->vacated_path) && old->names && old->names != name &&
        !has_revision(old) && clock_ms() - volume->vacated_ms < VACATED_MS) {
        struct change *change = outbox_prepare(FILE_COMPARE, old->names, old);
        change->record.operation.other = mem_string(path);
        change->record.operation.expected = seen_expectation(old, false);
        if (add(change) == 0 && successor->made_here && successor->file &&
            !successor->file->backup_path)
            successor->file->backup_path = tree_path(old);
        forget_vacated(volume);
    }
    free(path);
}

static void note_vacated(const struct dentry *from)
{
    struct node *node = from->node;
    struct volume *volume = volume_of(node);
    if (!node->file || node->file->seen.kind == EXPECT_ANYTHING || barrier_applies(from->name))
        return;
    forget_vacated(volume);
    volume->vacated = tree_hold(node);
    volume->vacated_path = tree_name_path(from);
    volume->vacated_ms = clock_ms();
}

static int check_length(const struct dentry *name)
{
    char *path = tree_name_path(name);
    const bool fits = strlen(path) <= PATH_LENGTH_LIMIT;
    free(path);
    return fits ? 0 : -ENAMETOOLONG;
}

int edit_create(struct dentry *name, uint32_t mode, struct demand *demand)
{
    int result = check_length(name);
    if (result < 0)
        return result;
    struct node *node = edit_new_node(name, FILE_REGULAR, mode);
    node->unborn = true;
    content_file(node)->seen.kind = EXPECT_ABSENT;
    node->file->pages_valid = true;
    compare_if_vacated(name, node);
    if ((result = revision_need(node, demand, 0)) < 0)
        tree_unbind(name);
    return result;
}

static int add_for_new_node(struct change *change)
{
    struct dentry *name = change->name;
    change->record.operation.expected.kind = EXPECT_ABSENT;
    const int result = add(change);
    if (result < 0)
        tree_unbind(name);
    else
        name->placed = true;
    return result;
}

int edit_mkdir(struct dentry *name, uint32_t mode)
{
    struct node *node = edit_new_node(name, FILE_DIRECTORY, mode);
    node->own_time = true;
    listing_begin_empty(node);
    return add_for_new_node(outbox_prepare(FILE_MKDIR, name, node));
}

int edit_symlink(struct dentry *name, const char *target)
{
    struct node *node = edit_new_node(name, FILE_SYMLINK, 0777);
    tree_set_target(node, target);
    node->size = strlen(target);
    struct change *change = outbox_prepare(FILE_SYMLINK_TO, name, node);
    change->record.operation.other = mem_string(target);
    const int result = add_for_new_node(change);
    /* The sandbox would otherwise give it a time of its own. */
    if (result == 0)
        edit_touch(node, node->mtime);
    return result;
}

int edit_link_remotely(struct node *node, struct dentry *name, struct error *error)
{
    struct change *change = outbox_prepare(FILE_LINK, name, node);
    change->record.operation.other = tree_path(node);
    change->record.operation.expected = seen_expectation(name->placed ? node : NULL, true);
    const int result = outbox_add(volume_of(node), change, error);
    name->placed |= result == 0;
    return result;
}

int edit_link(struct node *node, struct dentry *name)
{
    const int result =
        has_revision(node) ? check_length(name) : edit_link_remotely(node, name, NULL);
    if (result < 0)
        return result;
    tree_bind(name, node);
    edit_touch_parent(name);
    node->links++;
    node->ctime = edit_now();
    return 0;
}

static int unlink_remotely(struct dentry *name)
{
    struct change *change = outbox_prepare(FILE_UNLINK, name, name->node);
    change->record.operation.expected = seen_expectation(name->node, false);
    return add(change);
}

static void drop_name(struct dentry *name)
{
    struct node *node = tree_hold(name->node);
    node->links -= node->links > 1;
    node->ctime = edit_now();
    edit_touch_parent(name);
    tree_unbind(name);
    revision_note_rename(node);
    if (node->file)
        publish_finish(node);
    tree_release(node);
}

int edit_unlink(struct dentry *name)
{
    content_secure(name->node);
    const int result = name->placed ? unlink_remotely(name) : 0;
    if (result == 0)
        drop_name(name);
    return result;
}

int edit_rmdir(struct dentry *name)
{
    const int result = add(outbox_prepare(FILE_RMDIR, name, name->node));
    if (result == 0)
        drop_name(name);
    return result;
}

/* A program that saves by renaming would give its new file the owner itself, if it could see it. */
static char *take_predecessor(struct node *node, const struct dentry *to)
{
    if (!node->made_here || !node->file)
        return NULL;
    char *backup = node->file->backup_path;
    node->file->backup_path = NULL;
    return backup || !to->node ? backup : tree_name_path(to);
}

static int rename_remotely(struct dentry *from, struct dentry *to)
{
    struct change *change = outbox_prepare(FILE_RENAME, to, from->node);
    change->from = from;
    change->record.operation.other = tree_name_path(from);
    change->record.operation.predecessor = take_predecessor(from->node, to);
    change->record.operation.expected = seen_expectation(to->placed ? to->node : NULL, true);
    const int result = add(change);
    if (result == 0 && !to->node)
        note_vacated(from);
    return result;
}

static bool stays_under_another_name(const struct dentry *from)
{
    for (const struct dentry *name = from->node->names; name; name = name->next_name)
        if (name != from && name->placed && !from->node->unborn)
            return true;
    return false;
}

/*
 * What the sandbox has of a file that is being written is an older version, or a lock's empty
 * stand-in. That must never replace another file, so the revision goes straight to the new name.
 */
static bool renames_revision_alone(const struct dentry *from, const struct dentry *to)
{
    const struct node *node = from->node;
    if (!has_revision(node) || (from->placed && stays_under_another_name(from)))
        return false;
    return node->unborn || !from->placed || to->placed || node->file->revision->size_before == 0;
}

int edit_rename(struct dentry *from, struct dentry *to)
{
    struct node *node = from->node;
    const bool alone = renames_revision_alone(from, to), placed = !alone || to->placed;
    int result = check_length(to);
    if (result == 0 && alone && node->file->revision->size_before > 0)
        result = revision_protect(node);
    if (result < 0)
        return result;
    compare_if_vacated(to, node);
    if (to->node)
        content_secure(to->node);
    if (!alone)
        result = rename_remotely(from, to);
    else if (from->placed)
        result = unlink_remotely(from);
    if (result < 0)
        return result;
    if (alone && !stays_under_another_name(from)) {
        node->file->seen = seen_expectation(to->placed ? to->node : NULL, true);
        node->unborn = true;
    }
    if (to->node)
        drop_name(to);
    tree_bind(to, node);
    tree_unbind(from);
    to->placed = placed;
    edit_touch_parent(from);
    edit_touch_parent(to);
    node->ctime = edit_now();
    revision_note_rename(node);
    return 0;
}

static int set_remotely(struct node *node, enum file_operation_kind kind, uint32_t mode,
                        int64_t mtime)
{
    /* A revision carries its mode and time with it, and the root's stay on this computer. */
    if (node->names && !has_revision(node)) {
        struct change *change = outbox_prepare(kind, node->names, node);
        change->record.operation.mode = mode;
        change->record.operation.mtime = mtime;
        const int result = add(change);
        if (result < 0)
            return result;
    }
    node->mode = mode;
    node->mtime = mtime;
    node->ctime = edit_now();
    return 0;
}

int edit_chmod(struct node *node, uint32_t mode)
{
    return set_remotely(node, FILE_CHMOD, mode, node->mtime);
}

int edit_touch(struct node *node, int64_t mtime)
{
    const int result = set_remotely(node, FILE_TOUCH, node->mode, mtime);
    node->own_time |= result == 0 && node->directory;
    if (result == 0 && !has_revision(node))
        seen_note_mtime(node);
    return result;
}
