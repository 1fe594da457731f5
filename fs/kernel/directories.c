/* Looking names up and listing them, in a sandbox and at the mount's top. */
#include "fs/driver/freshness.h"
#include "fs/driver/list_ahead.h"
#include "fs/kernel/replay.h"
#include "fs/kernel/trash.h"
#include "fs/kernel/view.h"

#include <unistd.h>

enum { TOP_TIMEOUT_MS = 1000, DOT_ENTRIES = 2 };

/* A slow provider holds the top up only this long, and never a name that is known. */
static bool top_is_worth_waiting_for(struct call *call)
{
    struct top *top = call->kernel->top;
    if (!call->again && !call->replay)
        top_freshen(top);
    else if (call->again)
        top_follow(top);
    return !call->replay && top_is_listing(top) &&
           clock_ms() - call->demand.started < TOP_TIMEOUT_MS;
}

static int lookup_in_top(struct call *call)
{
    struct volume *volume = top_find(call->kernel->top, call->name);
    const bool waits = !volume && call->name[0] != '.' && top_is_worth_waiting_for(call);
    if (!volume)
        volume = top_find(call->kernel->top, call->name);
    if (volume)
        return view_reply_entry(call, volume->model.tree.root);
    return waits ? DEMAND_WAIT : -ENOENT;
}

static int run_lookup(struct call *call)
{
    if (!call->node)
        return lookup_in_top(call);
    if (call->replay && replay_stages(call))
        return replay_lookup(call);
    replay_prepare(call->kernel, call->volume);
    struct dentry *found = NULL;
    const int result = view_need_child(call, call->node, call->name, &found);
    if (result != 0)
        return result;
    if (found && !call->replay)
        list_ahead_note_lookup(found);
    return found ? view_reply_entry(call, found->node) : view_reply_missing(call);
}

static void on_lookup(fuse_req_t request, fuse_ino_t id, const char *name)
{
    if (!trash_lookup(request, id, name))
        call_start(request, id, &(struct call){.run = run_lookup, .name = name});
}

/* Without a node the entry is only a name. Returns whether there was room. */
static bool add_entry(struct call *call, const char *name, struct node *node, uint64_t cookie)
{
    struct buf *reply = &call->kernel->reply;
    struct fuse_entry_param entry = {.attr = view_stat(call->kernel, call->node)};
    if (node)
        entry = view_entry(call->kernel, node);
    else if (cookie == DOT_ENTRIES && call->node && call->node->names)
        entry.attr.st_ino = tree_parent(call->node)->number;
    const size_t room = call->size - reply->length;
    char *at = (char *)buf_reserve(reply, room);
    const bool plus = call->flags;
    const size_t size =
        plus ? fuse_add_direntry_plus(call->request, at, room, name, &entry, (off_t)cookie)
             : fuse_add_direntry(call->request, at, room, name, &entry.attr, (off_t)cookie);
    if (size > room)
        return false;
    buf_commit(reply, size);
    if (plus && node)
        node->lookups++;
    return true;
}

static void add_sandboxes(struct call *call)
{
    const struct top *top = call->kernel->top;
    for (size_t i = call->offset > DOT_ENTRIES ? call->offset - DOT_ENTRIES : 0; i < top->count;
         i++) {
        struct volume *volume = top->volumes[i];
        if (top_shows(volume) && !add_entry(call, sandbox_title(volume->sandbox),
                                            volume->model.tree.root, i + 1 + DOT_ENTRIES))
            return;
    }
}

static void add_children(struct call *call)
{
    for (struct dentry *name = tree_after_cookie(call->node, call->offset); name;
         name = tree_next_sibling(name))
        if (name->node && !add_entry(call, name->name, name->node, name->cookie))
            return;
}

static int need_entries(struct call *call)
{
    if (!call->node)
        return call->offset == 0 && top_is_worth_waiting_for(call) ? DEMAND_WAIT : 0;
    if (call->offset > 0 && call->node->directory->listing)
        return 0;
    const int result = view_check_access(call->kernel, call->node, R_OK);
    const int listed = result < 0 ? result : view_need_listing(call, call->node);
    /* GNU ls passes over an entry that gives EOVERFLOW, and would ask again for ever. */
    return listed == -ESTALE ? -ENOENT : listed == -EOVERFLOW ? -EIO : listed;
}

static int run_readdir(struct call *call)
{
    const int result = need_entries(call);
    if (result != 0)
        return result;
    struct buf *reply = &call->kernel->reply;
    buf_truncate(reply, 0);
    if (call->offset < 1)
        add_entry(call, ".", NULL, 1);
    if (call->offset < 2)
        add_entry(call, "..", NULL, 2);
    if (call->node)
        add_children(call);
    else
        add_sandboxes(call);
    /* Without opendir the kernel keeps every listing that it has read to its end. */
    if (reply->length == 0 && !(call->node && freshness_lease(call->node)))
        fuse_lowlevel_notify_inval_inode(call->kernel->session,
                                         call_node_id(call->kernel, call->node), 0, 0);
    fuse_reply_buf(call->request, (const char *)reply->data, reply->length);
    return 0;
}

static void start_readdir(fuse_req_t request, fuse_ino_t id, size_t size, off_t offset, bool plus)
{
    struct call call = {
        .run = run_readdir, .size = size, .offset = (uint64_t)offset, .flags = plus};
    if (trash_owns(id))
        fuse_reply_buf(request, NULL, 0);
    else
        call_start(request, id, &call);
}

static void on_readdir(fuse_req_t request, fuse_ino_t id, size_t size, off_t offset,
                       struct fuse_file_info *file)
{
    (void)file;
    start_readdir(request, id, size, offset, false);
}

static void on_readdirplus(fuse_req_t request, fuse_ino_t id, size_t size, off_t offset,
                           struct fuse_file_info *file)
{
    (void)file;
    start_readdir(request, id, size, offset, true);
}

/* This tells the kernel never to ask again, which saves two requests for each directory read. */
static void on_opendir(fuse_req_t request, fuse_ino_t id, struct fuse_file_info *file)
{
    (void)id, (void)file;
    fuse_reply_err(request, ENOSYS);
}

void directories_register(struct fuse_lowlevel_ops *operations)
{
    operations->lookup = on_lookup;
    operations->opendir = on_opendir;
    operations->readdir = on_readdir;
    operations->readdirplus = on_readdirplus;
}
