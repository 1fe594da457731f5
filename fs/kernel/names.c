/* Making, removing and moving names. */
#include "fs/driver/freshness.h"
#include "fs/driver/reader.h"
#include "fs/driver/writer.h"
#include "fs/kernel/replay.h"
#include "fs/kernel/trash.h"
#include "fs/kernel/view.h"
#include "fs/kernel/worktrees.h"
#include "fs/model/edit.h"

#include <stdio.h>

static int need_free_name(struct call *call, struct dentry **name)
{
    const int result = view_need_changeable(call, call->node, call->name, name);
    if (result != 0 || *name)
        return *name ? -EEXIST : result;
    *name = tree_name(call->node, call->name);
    return 0;
}

static int make_directory(struct dentry *name, uint32_t mode, const struct author *author)
{
    const int result = edit_mkdir(name, mode, author);
    if (result == 0)
        freshness_of(name->node)->checked_ms = clock_ms();
    return result;
}

static int make(struct call *call, struct dentry *name)
{
    const struct author author = call_author(call);
    if (call->other_node)
        return edit_link(call->other_node, name, &author);
    if (call->other_name)
        return edit_symlink(name, call->other_name, &author);
    if (S_ISDIR(call->mode))
        return make_directory(name, call->mode & 07777, &author);
    if (!S_ISREG(call->mode))
        return -EPERM;
    const int result = writer_create(name, call->mode & 07777, false, &author);
    if (result == 0)
        writer_finish(name->node);
    return result;
}

static int run_make(struct call *call)
{
    if (call->replay)
        return replay_make(call);
    if (call->other_node && (!call->node || call->other_node->tree != call->node->tree))
        return -EXDEV;
    if (call->other_node && tree_is_removed(call->other_node))
        return -ESTALE;
    struct dentry *name = NULL;
    int result = need_free_name(call, &name);
    if (result == 0)
        result = make(call, name);
    return result != 0 ? result : view_reply_entry(call, name->node);
}

static void on_mknod(fuse_req_t request, fuse_ino_t id, const char *name, mode_t mode, dev_t device)
{
    (void)device;
    call_start(request, id, &(struct call){.run = run_make, .name = name, .mode = mode});
}

static void on_mkdir(fuse_req_t request, fuse_ino_t id, const char *name, mode_t mode)
{
    on_mknod(request, id, name, mode | S_IFDIR, 0);
}

static void on_symlink(fuse_req_t request, const char *target, fuse_ino_t id, const char *name)
{
    call_start(request, id, &(struct call){.run = run_make, .name = name, .other_name = target});
}

static void on_link(fuse_req_t request, fuse_ino_t file, fuse_ino_t id, const char *name)
{
    call_start(
        request, id,
        &(struct call){.run = run_make, .name = name, .other_node = call_node(request, file)});
}

/* Whoever has a file open goes on reading it, and a directory must be known to be empty. */
static int need_removable(struct call *call, struct node *node, bool as_directory)
{
    if (as_directory != (node->directory != NULL))
        return as_directory ? -ENOTDIR : -EISDIR;
    if (node->directory) {
        const int result = view_need_listing(call, node);
        return result != 0 || tree_is_empty(node) ? result : -ENOTEMPTY;
    }
    const bool outlives = node->file && node->file->opens && !node->names->next_name;
    return outlives && reader_need_whole(node, &call->demand) == DEMAND_WAIT ? DEMAND_WAIT : 0;
}

/* Releases the node, which may be NULL. */
static void note_new_names(struct node *node)
{
    if (!node)
        return;
    writer_note_rename(node);
    writer_finish(node);
    volume_stale(node);
    tree_release(node);
}

static int run_remove(struct call *call)
{
    if (call->replay)
        return replay_remove(call);
    const bool directory = S_ISDIR(call->mode);
    struct dentry *name = NULL;
    int result = view_need_changeable(call, call->node, call->name, &name);
    if (result != 0 || !name)
        return result != 0 ? result : -ESTALE;
    if ((result = need_removable(call, name->node, directory)) != 0)
        return result;
    struct node *node = tree_hold(name->node);
    const struct author author = call_author(call);
    result = directory ? edit_rmdir(name, &author) : edit_unlink(name, &author);
    note_new_names(node);
    return result != 0 ? result : call_done(call);
}

static void on_unlink(fuse_req_t request, fuse_ino_t id, const char *name)
{
    call_start(request, id, &(struct call){.run = run_remove, .name = name});
}

static void on_rmdir(fuse_req_t request, fuse_ino_t id, const char *name)
{
    call_start(request, id, &(struct call){.run = run_remove, .name = name, .mode = S_IFDIR});
}

static int check_rename(struct call *call, const struct dentry *from, const struct dentry *to)
{
    if (!from)
        return -ESTALE;
    /* The kernel checks this too, but by where it believes the directories are. */
    if (tree_contains(from->node, call->other_node))
        return -EINVAL;
    if (!to)
        return 0;
    if (call->flags & RENAME_NOREPLACE)
        return -EEXIST;
    return to->node == from->node ? 0 : need_removable(call, to->node, from->node->directory);
}

static int move(struct call *call, struct dentry *from, struct dentry *to)
{
    struct node *node = from->node;
    const struct author author = call_author(call);
    /* The sandbox loses the old name before it gets the new. */
    int result = edit_renames_revision_alone(from, to) && tree_revision(node)->size_before > 0
                     ? writer_protect(node)
                     : 0;
    struct node *replaced = tree_hold(to->node);
    if (result == 0)
        result = edit_rename(from, to, &author);
    writer_note_rename(node);
    note_new_names(replaced);
    return result;
}

static int run_rename(struct call *call)
{
    if (call->replay)
        return replay_rename(call);
    if (!call->node || !call->other_node)
        return -EPERM;
    if (call->node->tree != call->other_node->tree)
        return -EXDEV;
    if (call->flags & ~(uint32_t)RENAME_NOREPLACE)
        return -EINVAL;
    struct dentry *from = NULL, *to = NULL;
    int result = view_need_changeable(call, call->node, call->name, &from);
    if (result == 0)
        result = view_need_changeable(call, call->other_node, call->other_name, &to);
    if (result == 0)
        result = check_rename(call, from, to);
    if (result == 0)
        result = worktrees_need_renamable(call, from->node);
    if (result == 0 && !(to && to->node == from->node))
        result = move(call, from, tree_name(call->other_node, call->other_name));
    return result != 0 ? result : call_done(call);
}

static int run_trash(struct call *call)
{
    if (call->replay || !call->node || call->flags & ~(uint32_t)RENAME_NOREPLACE)
        return -EPERM;
    struct dentry *from = NULL, *to = NULL;
    int result = view_need_changeable(call, call->node, call->name, &from);
    if (result != 0 || !from)
        return result != 0 ? result : -ESTALE;
    if ((result = trash_need_place(call, &to)) != 0)
        return result;
    result = tree_contains(from->node, to->parent) ? -EINVAL : move(call, from, to);
    if (result != 0)
        return result;
    volume_stale(to->parent);
    trash_note_taken(call);
    return call_done(call);
}

static void on_rename(fuse_req_t request, fuse_ino_t id, const char *name, fuse_ino_t new_id,
                      const char *new_name, unsigned flags)
{
    struct call call = {
        .run = trash_takes(new_id) ? run_trash : run_rename,
        .name = name,
        .other_node = call_node(request, new_id),
        .other_name = new_name,
        .flags = flags,
    };
    call_start(request, id, &call);
}

void names_register(struct fuse_lowlevel_ops *operations)
{
    operations->mknod = on_mknod;
    operations->mkdir = on_mkdir;
    operations->symlink = on_symlink;
    operations->link = on_link;
    operations->unlink = on_unlink;
    operations->rmdir = on_rmdir;
    operations->rename = on_rename;
}
