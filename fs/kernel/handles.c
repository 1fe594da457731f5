/* Opening, reading, writing and closing files. */
#include "fs/driver/barrier.h"
#include "fs/driver/connectivity.h"
#include "fs/driver/content.h"
#include "fs/driver/grace.h"
#include "fs/driver/locks.h"
#include "fs/driver/outbox.h"
#include "fs/driver/persist.h"
#include "fs/driver/reader.h"
#include "fs/driver/sender.h"
#include "fs/driver/writer.h"
#include "fs/kernel/replay.h"
#include "fs/kernel/resizing.h"
#include "fs/kernel/stale.h"
#include "fs/kernel/view.h"
#include "fs/kernel/worktrees.h"
#include "fs/model/barrier.h"
#include "fs/model/reading.h"
#include "fs/model/revision.h"

#include <fcntl.h>
#include <unistd.h>

enum { LIKELY_SOURCE_FROM_SIZE = 64 << 10 };

static bool opens_for_writing(const struct call *call)
{
    return (call->file.flags & O_ACCMODE) != O_RDONLY;
}

/* The program has this version from now on, and a save of its own builds on it. */
static void note_read(struct node *node, struct handle *handle)
{
    const struct file *file = node->file;
    const struct blob *blob = file->content->blob;
    const bool has_become_whole = file->digest.kind == EXPECT_TIMES &&
                                  node->size <= FILE_DIGEST_SIZE_MAX && blob && blob_is_whole(blob);
    if (handle->generation == file->generation && !has_become_whole)
        return;
    handle->generation = file->generation;
    reading_note(node, handle->author.program);
    condition_signal(&volume_of(node)->unstored);
}

/* The file is being read, so a save beside it may be a new version of it. */
static void note_likely_source(struct node *node)
{
    struct volume *volume = volume_of(node);
    if (node->size < LIKELY_SOURCE_FROM_SIZE)
        return;
    tree_hold(node);
    tree_release(volume->last_large);
    volume->last_large = node;
}

/* Opening to write is not reading: editors do it just before they cut the file to nothing. */
static void begin_handle(struct call *call, struct node *node)
{
    struct content *content = content_of(tree_hold(node));
    struct file *file = node->file;
    struct handle *handle = MEM_NEW(struct handle);
    *handle = (struct handle){.writes = opens_for_writing(call), .author = call_author(call)};
    list_append(&call->kernel->handles, &handle->link);
    const bool may_read = (call->file.flags & O_ACCMODE) == O_RDWR && !file->revision;
    call->file.fh = (uintptr_t)handle;
    call->file.noflush = !handle->writes && !locks_table(node);
    /* Only a request shows that a handle for both is read from. */
    call->file.keep_cache = content->pages_valid && !may_read;
    call->file.direct_io = handle->is_direct =
        worktrees_is_link(node) || (!handle->writes && resizing_needs_direct(node));
    content->pages_valid = !call->file.direct_io;
    if (file->opens++ == 0) {
        content->size_told = 0;
        content->opened = content->size_retold = volume_tick(volume_of(node));
        content->opened_ms = clock_ms();
    }
    volume_of(node)->handles++;
    file->writers += handle->writes;
    if (!handle->writes || (may_read && node->size == 0))
        note_read(node, handle);
    if (!handle->writes)
        note_likely_source(node);
}

static void end_handle(struct call *call, struct node *node)
{
    struct handle *handle = call_handle(call);
    struct file *file = node->file;
    file->opens--;
    volume_of(node)->handles--;
    file->writers -= handle->writes;
    list_remove(&call->kernel->handles, &handle->link);
    if (handle->writes && file->writers == 0)
        worktrees_finish(call, node);
    free(handle);
    writer_finish(node);
    locks_close(node, call->file.fh);
    if (file->opens == 0)
        content_close(node);
    tree_release(node);
}

static int check_open(const struct call *call, const struct node *node)
{
    const bool writes = opens_for_writing(call) || call->file.flags & O_TRUNC;
    const bool reads = (call->file.flags & O_ACCMODE) != O_WRONLY;
    const uint64_t most = call->volume->traits.size_max;
    if (node->type != FILE_REGULAR)
        return -ESTALE;
    const int result = writes ? volume_need_writable(call->volume) : 0;
    if (result == 0 && most && node->size > most)
        return -EFBIG;
    return result < 0
               ? result
               : view_check_access(call->kernel, node, (reads ? R_OK : 0) | (writes ? W_OK : 0));
}

static int prepare_content(struct call *call, struct node *node)
{
    int result = grace_of(node) ? DEMAND_WAIT : check_open(call, node);
    if (result == 0 && call->file.flags & O_TRUNC) {
        const struct author author = call_author(call);
        result = writer_need(node, &call->demand, &author, 0);
        return result != 0 ? result : writer_resize(node, 0);
    }
    return result != 0 || opens_for_writing(call) ? result : reader_need_open(node, &call->demand);
}

static int run_open(struct call *call)
{
    struct node *node = call->node;
    /* A watcher that is told of a change must find it. */
    if (call->replay && grace_of(node))
        return DEMAND_WAIT;
    if (call->replay) {
        /* It has no handle. Without keep_cache, this drops the pages of whoever has it open. */
        call->file.fh = 0;
        call->file.noflush = true;
        fuse_reply_open(call->request, &call->file);
        return 0;
    }
    int result = call->again ? 0 : replay_check_open(call);
    if (result == 0)
        result = connectivity_need_awake(call->volume, &call->demand);
    if (result == 0)
        result = view_need_node(call);
    if (result == 0)
        result = prepare_content(call, node);
    if (result != 0)
        return result;
    stale_repeat(call->kernel, node);
    begin_handle(call, node);
    if (fuse_reply_open(call->request, &call->file) != 0)
        end_handle(call, node);
    return 0;
}

static void on_open(fuse_req_t request, fuse_ino_t id, struct fuse_file_info *file)
{
    call_start(request, id, &(struct call){.run = run_open, .file = *file});
}

static int create_or_find(struct call *call, struct node **node)
{
    const uint32_t mode = call->mode & 07777;
    const bool exclusive = call->file.flags & O_EXCL;
    struct dentry *name = NULL;
    int result = call->barrier ? 0 : view_need_changeable(call, call->node, call->name, &name);
    if (result != 0)
        return result;
    if (name) {
        *node = name->node;
        return exclusive ? -EEXIST : prepare_content(call, *node);
    }
    const struct author author = call_author(call);
    name = tree_name(call->node, call->name);
    if (exclusive && barrier_applies(call->name))
        return barrier_need(&call->barrier, name, mode, &author, node);
    /* Both sides may begin the same log. */
    const bool appends = (call->file.flags & (O_APPEND | O_TRUNC | O_EXCL)) == O_APPEND;
    result = writer_create(name, mode, appends, &author);
    *node = name->node;
    return result;
}

static int run_create(struct call *call)
{
    struct node *node = NULL;
    const int result = call->replay ? -EPERM : create_or_find(call, &node);
    if (result != 0)
        return result;
    begin_handle(call, node);
    const struct fuse_entry_param entry = view_entry(call->kernel, node);
    if (fuse_reply_create(call->request, &entry, &call->file) == 0)
        node->lookups++;
    else
        end_handle(call, node);
    return 0;
}

static void on_create(fuse_req_t request, fuse_ino_t id, const char *name, mode_t mode,
                      struct fuse_file_info *file)
{
    call_start(request, id,
               &(struct call){.run = run_create, .name = name, .mode = mode, .file = *file});
}

static int run_read(struct call *call)
{
    struct node *node = call->node;
    if (worktrees_is_link(node))
        return worktrees_read(call);
    if (grace_of(node))
        return call_reply_from(call, &grace_of(node)->bytes);
    const size_t size =
        call->offset < node->size ? SMALLER(call->size, node->size - call->offset) : 0;
    int result = size > 0 ? reader_need_range(node, &call->demand, call->offset, size) : 0;
    if (result == 0)
        result = resizing_check_read(call, size);
    if (result == DEMAND_WAIT)
        resizing_note_waiting(call);
    if (result != 0)
        return result;
    if (size > 0 && call_handle(call) && !tree_revision(node))
        note_read(node, call_handle(call));
    buf_truncate(&call->kernel->reply, 0);
    uint8_t *bytes = buf_reserve(&call->kernel->reply, size);
    if (size > 0 && content_read(node, call->offset, size, bytes) < 0)
        return -EIO;
    fuse_reply_buf(call->request, (const char *)bytes, size);
    return 0;
}

static void on_read(fuse_req_t request, fuse_ino_t id, size_t size, off_t offset,
                    struct fuse_file_info *file)
{
    struct call call = {.run = run_read, .size = size, .offset = (uint64_t)offset, .file = *file};
    call_start(request, id, &call);
}

static int run_write(struct call *call)
{
    const bool appends = call->file.flags & O_APPEND && !call->file.writepage;
    const struct author author = call_author(call);
    int result = worktrees_need_editable(call);
    if (result == 0)
        result = appends ? writer_need_append(call->node, &call->demand, &author)
                         : writer_need(call->node, &call->demand, &author, UINT64_MAX);
    if (result == 0)
        result = writer_write(call->node, call->data, call->size, call->offset, appends);
    if (result == 0)
        fuse_reply_write(call->request, call->size);
    return result;
}

static void on_write(fuse_req_t request, fuse_ino_t id, const char *data, size_t size, off_t offset,
                     struct fuse_file_info *file)
{
    struct call call = {
        .run = run_write, .data = data, .size = size, .offset = (uint64_t)offset, .file = *file};
    call_start(request, id, &call);
}

/* Nothing can be reserved in the sandbox, so this only makes the file longer. */
static int run_fallocate(struct call *call)
{
    const uint64_t end = call->offset + call->size;
    if (call->flags & ~(uint32_t)FALLOC_FL_KEEP_SIZE)
        return -EOPNOTSUPP;
    int result = worktrees_need_editable(call);
    if (result != 0)
        return result;
    if (call->flags || end <= call->node->size)
        return call_done(call);
    const struct author author = call_author(call);
    result = writer_check_size(call->node, end);
    if (result == 0)
        result = writer_need(call->node, &call->demand, &author, UINT64_MAX);
    if (result == 0)
        result = writer_resize(call->node, end);
    return result != 0 ? result : call_done(call);
}

static void on_fallocate(fuse_req_t request, fuse_ino_t id, int mode, off_t offset, off_t size,
                         struct fuse_file_info *file)
{
    struct call call = {.run = run_fallocate,
                        .flags = (uint32_t)mode,
                        .offset = (uint64_t)offset,
                        .size = (size_t)size,
                        .file = *file};
    call_start(request, id, &call);
}

static int run_flush(struct call *call)
{
    const struct handle *handle = call_handle(call);
    const int result = handle && handle->writes ? writer_flush(call->node) : 0;
    locks_note_flush(call);
    return result != 0 ? result : call_done(call);
}

static void on_flush(fuse_req_t request, fuse_ino_t id, struct fuse_file_info *file)
{
    call_start(request, id, &(struct call){.run = run_flush, .file = *file});
}

static int run_release(struct call *call)
{
    if (call_handle(call))
        end_handle(call, call->node);
    return call_done(call);
}

static void on_release(fuse_req_t request, fuse_ino_t id, struct fuse_file_info *file)
{
    call_start(request, id, &(struct call){.run = run_release, .file = *file});
}

/* What the sandbox cannot be given is at least on this computer's disk before that is said. */
static int run_fsync(struct call *call)
{
    struct volume *volume = call->volume;
    if (!volume || !volume_is_active(volume))
        return call_done(call);
    if (!call->again) {
        worktrees_finish(call, call->node);
        const int result = revision_publish(call->node);
        if (result < 0)
            return result;
        plan_hurry(call->node);
        call->order = volume_tick(volume);
        call->sync_mark = persist_sync(volume);
        outbox_hurry(volume);
    }
    const struct node *node = call->node->directory ? NULL : call->node;
    const int result = sender_need_sent(volume, node, call->order, &call->demand);
    if (result < 0 && !persist_has_synced(volume, call->sync_mark))
        return DEMAND_WAIT;
    return result != 0 ? result : call_done(call);
}

static void on_fsync(fuse_req_t request, fuse_ino_t id, int data_only, struct fuse_file_info *file)
{
    (void)data_only, (void)file;
    call_start(request, id, &(struct call){.run = run_fsync});
}

void handles_register(struct fuse_lowlevel_ops *operations)
{
    operations->open = on_open;
    operations->create = on_create;
    operations->read = on_read;
    operations->write = on_write;
    operations->fallocate = on_fallocate;
    operations->flush = on_flush;
    operations->release = on_release;
    operations->fsync = on_fsync;
    operations->fsyncdir = on_fsync;
}
