#include "fs/kernel/view.h"

#include "core/base/path.h"
#include "core/base/text.h"
#include "fs/driver/connectivity.h"
#include "fs/driver/content.h"
#include "fs/driver/freshness.h"
#include "fs/driver/grace.h"
#include "fs/driver/lifecycle.h"
#include "fs/driver/listing.h"
#include "fs/kernel/worktrees.h"
#include "fs/model/barrier.h"
#include "fs/model/contain.h"

#include <string.h>
#include <unistd.h>

enum {
    NOBODY = 65534,
    LEASE_SECONDS = 120,
    MISSING_LEASE_SECONDS = 5, /* short, since only a replayed event can end it early */
    ROOT_SECONDS = 1,
    PREFERRED_BLOCK = 128 << 10,
};

char *view_target(const struct node *node)
{
    const struct volume *volume = volume_of(node);
    if (volume->trusted)
        return mem_string(node->target);
    /* A request names the node, and not which of its names was used. */
    size_t depth = SIZE_MAX;
    for (const struct dentry *name = node->names; name; name = name->next_name)
        depth = SMALLER(depth, tree_depth(name->parent));
    if (!node->names || (node->names->next_name && node->target[0] == '/'))
        return NULL;
    return contain_target(sandbox_settings(volume->sandbox)->root, node->target, depth);
}

static nlink_t count_links(const struct node *node)
{
    nlink_t names = 0;
    for (const struct dentry *name = node->names; name; name = name->next_name)
        names++;
    if (tree_is_removed(node))
        return 0;
    return node->directory ? 1 : LARGER(names, node->links);
}

static uint64_t shown_size(const struct node *node)
{
    if (node->type != FILE_SYMLINK)
        return node->directory ? 4096 : SMALLER(node->size, (uint64_t)INT64_MAX);
    char *target = view_target(node);
    const size_t size = strlen(target ? target : node->target);
    free(target);
    return size;
}

struct stat view_stat(const struct kernel *kernel, const struct node *node)
{
    /* Unlike a FIFO, a socket cannot be opened, so nothing here blocks on one. */
    static const mode_t types[] = {[FILE_REGULAR] = S_IFREG,
                                   [FILE_DIRECTORY] = S_IFDIR,
                                   [FILE_SYMLINK] = S_IFLNK,
                                   [FILE_SPECIAL] = S_IFSOCK};
    struct stat status = {
        .st_ino = FUSE_ROOT_ID,
        .st_mode = S_IFDIR | 0700,
        .st_nlink = 1,
        .st_uid = kernel->user,
        .st_gid = kernel->group,
        .st_blksize = PREFERRED_BLOCK,
    };
    if (!node) {
        status.st_atim = status.st_mtim = status.st_ctim =
            file_timespec(kernel->top->changed_ms * 1000000);
        return status;
    }
    status.st_ino = node->number;
    status.st_mode = types[node->type] | node->mode;
    status.st_nlink = count_links(node);
    status.st_size = (off_t)shown_size(node);
    status.st_blocks = status.st_size / 512 + (status.st_size % 512 > 0);
    status.st_atim = status.st_mtim = file_timespec(node->mtime);
    status.st_ctim = file_timespec(node->ctime);
    /* git runs nothing from a repository in another user's directory. */
    if (node->directory && !volume_of(node)->trusted) {
        status.st_uid = kernel->user == NOBODY ? NOBODY - 1 : NOBODY;
        status.st_mode &= ~(mode_t)S_ISVTX;
    }
    return status;
}

struct fuse_entry_param view_entry(const struct kernel *kernel, struct node *node)
{
    struct fuse_entry_param entry = {.ino = call_node_id(kernel, node),
                                     .attr = view_stat(kernel, node)};
    struct node *parent = tree_parent(node);
    node->told_stale = false;
    if (freshness_lease(parent ? parent : node->tree->root) && !tree_is_removed(node)) {
        entry.attr_timeout = entry.entry_timeout = LEASE_SECONDS;
        node->leased = true;
    }
    if (worktrees_is_link(node)) {
        entry.attr.st_size = (off_t)worktrees_size(node);
        entry.attr_timeout = 0;
    }
    const struct grace *grace = grace_of(node);
    if (grace) {
        entry.attr.st_size = (off_t)grace->bytes.length;
        entry.attr.st_atim = entry.attr.st_mtim = file_timespec(grace->mtime);
        entry.attr.st_ctim = file_timespec(grace->ctime);
        entry.attr_timeout = 0;
    } else if (node->file && node->file->opens && !content_of(node)->size_retold) {
        content_of(node)->size_retold = volume_tick(volume_of(node));
    }
    /* Whatever is done in a sandbox that has gone fails with ESTALE, and the kernel looks again. */
    if (node->directory && !parent)
        entry.entry_timeout = ROOT_SECONDS;
    return entry;
}

int view_reply_entry(struct call *call, struct node *node)
{
    const struct fuse_entry_param entry = view_entry(call->kernel, node);
    if (fuse_reply_entry(call->request, &entry) == 0)
        node->lookups++;
    return 0;
}

static bool is_lock_territory(const struct node *directory)
{
    for (const struct node *at = directory; at; at = tree_parent(at))
        if (freshness_of(at)->has_locks || (at->names && strcmp(at->names->name, ".git") == 0))
            return true;
    return false;
}

/*
 * The kernel cannot be made to forget a miss before a lock or a sync returns, so it may keep only
 * those that `git status` repeats in every directory.
 */
static bool is_worth_missing(const char *name)
{
    return strcmp(name, ".gitignore") == 0 || strcmp(name, ".gitattributes") == 0;
}

int view_reply_missing(struct call *call)
{
    if (call->replay || call->kernel->host->read_only || !is_worth_missing(call->name) ||
        !freshness_lease(call->node) || is_lock_territory(call->node))
        return -ENOENT;
    fuse_reply_entry(call->request,
                     &(struct fuse_entry_param){.entry_timeout = MISSING_LEASE_SECONDS});
    return 0;
}

int view_reply_attributes(struct call *call)
{
    if (call->node) {
        const struct fuse_entry_param entry = view_entry(call->kernel, call->node);
        fuse_reply_attr(call->request, &entry.attr, entry.attr_timeout);
    } else {
        const struct stat status = view_stat(call->kernel, NULL);
        fuse_reply_attr(call->request, &status, 0);
    }
    return 0;
}

int view_check_access(const struct kernel *kernel, const struct node *node, int wanted)
{
    uint32_t allowed = node ? (node->mode >> 6) & 7 : R_OK | X_OK;
    if (node && kernel->user == 0)
        allowed = R_OK | W_OK | (node->directory || node->mode & 0111 ? X_OK : 0);
    return (uint32_t)wanted & ~allowed ? -EACCES : 0;
}

static int need_active(const struct call *call)
{
    struct error error = {0};
    if (call->volume->connectivity == CONNECTIVITY_GONE)
        return -ESTALE;
    if (!volume_is_active(call->volume) && volume_activate(call->volume, &error) < 0)
        return error.code == -ENOSPC ? -ENOSPC : -EIO;
    return 0;
}

static int need_listing(struct call *call, struct node *directory, enum listing_purpose purpose)
{
    const int result = need_active(call);
    return result < 0 ? result : listing_need(directory, &call->demand, purpose);
}

int view_need_listing(struct call *call, struct node *directory)
{
    return need_listing(call, directory, LISTING_TO_READ);
}

int view_need_child(struct call *call, struct node *directory, const char *name,
                    struct dentry **found)
{
    *found = NULL;
    if (strlen(name) > PATH_NAME_LIMIT)
        return -ENAMETOOLONG;
    int result = view_check_access(call->kernel, directory, X_OK);
    if (result < 0)
        return result;
    if ((result = need_active(call)) < 0)
        return result;
    struct dentry *known = tree_find(directory, name);
    const bool exists = known && known->node;
    /* What we did to a name last is what it is, whatever a listing would say. */
    if (known && (known->claims || (exists && !known->placed)) && !tree_is_removed(directory))
        result = listing_need_recovered(call->volume, &call->demand);
    else if (!exists)
        result = need_listing(call, directory, LISTING_TO_MISS);
    else
        result = need_listing(call, directory,
                              barrier_applies(name) && is_lock_territory(directory)
                                  ? LISTING_TO_BE_SURE
                                  : LISTING_TO_LOOK_UP);
    /* The way to a pending change is known even where no listing can be had. */
    if (result == -EIO && exists)
        result = 0;
    *found = result == 0 && exists ? known : NULL;
    return result;
}

int view_need_node(struct call *call)
{
    const struct node *node = call->node;
    if (!node || node == node->tree->root)
        return node && call->volume->connectivity == CONNECTIVITY_GONE && !call->kernel->top->only
                   ? -ESTALE
                   : 0;
    const bool open = node->file && node->file->opens;
    if (tree_is_removed(node) || call->volume->connectivity == CONNECTIVITY_GONE)
        return open ? 0 : -ESTALE;
    if (node->names->claims || tree_revision(node))
        return 0;
    return listing_need(tree_parent(node), &call->demand, LISTING_TO_LOOK_UP) == DEMAND_WAIT
               ? DEMAND_WAIT
               : 0;
}

int view_need_changeable(struct call *call, struct node *directory, const char *name,
                         struct dentry **found)
{
    *found = NULL;
    if (!directory)
        return -EPERM;
    if (text_starts_with(name, FILE_TEMPORARY_PREFIX))
        return -EINVAL;
    int result = view_need_child(call, directory, name, found);
    if (result == 0)
        result = volume_need_writable(call->volume);
    if (result == 0 && volume_is_asleep(call->volume))
        connectivity_set_wake_reason(call->volume, &call->demand);
    return result != 0 ? result : view_check_access(call->kernel, directory, W_OK);
}
