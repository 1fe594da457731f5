/* Requests about a node itself. */
#include "core/base/path.h"
#include "core/base/places.h"
#include "fs/driver/content.h"
#include "fs/driver/grace.h"
#include "fs/driver/writer.h"
#include "fs/kernel/resizing.h"
#include "fs/kernel/trash.h"
#include "fs/kernel/view.h"
#include "fs/kernel/worktrees.h"
#include "fs/model/edit.h"

#include <sys/statvfs.h>
#include <unistd.h>

static int run_getattr(struct call *call)
{
    int result = resizing_delays(call) ? DEMAND_WAIT : view_need_node(call);
    if (result == 0)
        result = worktrees_need_size(call, call->node);
    return result != 0 ? result : view_reply_attributes(call);
}

static void on_getattr(fuse_req_t request, fuse_ino_t id, struct fuse_file_info *file)
{
    (void)file;
    if (!trash_getattr(request, id))
        call_start(request, id, &(struct call){.run = run_getattr});
}

/* Owners are not shown and cannot be set. Only root may pretend to, as tar and rsync have it do. */
static int check_owner(const struct call *call)
{
    const uid_t wanted = call->wanted.st_uid;
    const bool harmless = !(call->flags & FUSE_SET_ATTR_UID) || call->kernel->user == 0 ||
                          wanted == call->kernel->user ||
                          wanted == view_stat(call->kernel, call->node).st_uid;
    return harmless ? 0 : -EPERM;
}

static int set_size(struct call *call, const struct author *author)
{
    struct node *node = call->node;
    const uint64_t size = (uint64_t)call->wanted.st_size;
    if (node->type != FILE_REGULAR)
        return node->directory ? -EISDIR : -EINVAL;
    const bool may_write = call_handle(call) && call_handle(call)->writes;
    int result = may_write ? 0 : view_check_access(call->kernel, node, W_OK);
    if (result == 0)
        result = writer_check_size(node, size);
    if (result == 0 && size > 0)
        result = worktrees_need_editable(call);
    if (result == 0)
        result = writer_need(node, &call->demand, author, size);
    return result != 0 ? result : writer_resize(node, size);
}

static int set_attributes(struct call *call)
{
    struct node *node = call->node;
    const uint32_t flags = call->flags, mode = call->wanted.st_mode & 07777;
    const struct author author = call_author(call);
    int result = flags & FUSE_SET_ATTR_SIZE ? set_size(call, &author) : 0;
    if (result == 0 && flags & FUSE_SET_ATTR_MODE && node->type != FILE_SYMLINK &&
        mode != node->mode)
        result = edit_chmod(node, mode, &author);
    if (result == 0 && flags & FUSE_SET_ATTR_MTIME_NOW)
        result = edit_touch(node, model_now(model_of(node)), &author);
    else if (result == 0 && flags & FUSE_SET_ATTR_MTIME)
        result = edit_touch(node, file_time(call->wanted.st_mtim), &author);
    if (result <= 0 && node->file) {
        if (tree_revision(node) && node->file->writers == 0)
            worktrees_finish(call, node);
        writer_finish(node);
        if (!node->file->opens)
            content_close(node);
    }
    return result;
}

static int run_setattr(struct call *call)
{
    if (call->node && grace_of(call->node))
        return DEMAND_WAIT;
    if (call->replay)
        return resizing_delays(call) ? DEMAND_WAIT : view_reply_attributes(call);
    int result = call->node ? view_need_node(call) : -EPERM;
    if (result == 0)
        result = volume_need_writable(call->volume);
    if (result == 0)
        result = check_owner(call);
    if (result == 0)
        result = set_attributes(call);
    return result != 0 ? result : view_reply_attributes(call);
}

static void on_setattr(fuse_req_t request, fuse_ino_t id, struct stat *wanted, int fields,
                       struct fuse_file_info *file)
{
    struct call call = {.run = run_setattr, .wanted = *wanted, .flags = (uint32_t)fields};
    if (file)
        call.file = *file;
    call_start(request, id, &call);
}

static int run_access(struct call *call)
{
    int result = view_need_node(call);
    if (result == 0)
        result = view_check_access(call->kernel, call->node, (int)call->flags);
    return result != 0 ? result : call_done(call);
}

static void on_access(fuse_req_t request, fuse_ino_t id, int wanted)
{
    if (trash_owns(id))
        fuse_reply_err(request, 0);
    else
        call_start(request, id, &(struct call){.run = run_access, .flags = (uint32_t)wanted});
}

/* The program gets only an errno, so `easel status` has to tell the rest. */
static void note_guarded(const struct call *call)
{
    if (call->replay || !call->node->names)
        return;
    free(call->volume->guarded_path);
    call->volume->guarded_path = tree_path(call->node);
}

static int run_readlink(struct call *call)
{
    const int result = view_need_node(call);
    if (result != 0)
        return result;
    char *target = view_target(call->node);
    if (!target) {
        note_guarded(call);
        return -EACCES;
    }
    fuse_reply_readlink(call->request, target);
    free(target);
    return 0;
}

static void on_readlink(fuse_req_t request, fuse_ino_t id)
{
    if (!trash_readlink(request, id))
        call_start(request, id, &(struct call){.run = run_readlink});
}

/* Every write passes through the journal, so its disk is the one that a program can fill. */
static void on_statfs(fuse_req_t request, fuse_ino_t id)
{
    (void)id;
    struct statvfs space = {.f_bsize = 4096, .f_frsize = 4096};
    char *state = places_path(PLACE_STATE, "");
    statvfs(state, &space);
    free(state);
    space.f_namemax = PATH_NAME_LIMIT;
    fuse_reply_statfs(request, &space);
}

static void on_forget(fuse_req_t request, fuse_ino_t id, uint64_t lookups)
{
    if (id != FUSE_ROOT_ID && !trash_owns(id))
        tree_forget(call_node(request, id), lookups);
    fuse_reply_none(request);
}

void attributes_register(struct fuse_lowlevel_ops *operations)
{
    operations->getattr = on_getattr;
    operations->setattr = on_setattr;
    operations->access = on_access;
    operations->readlink = on_readlink;
    operations->statfs = on_statfs;
    operations->forget = on_forget;
}
