/* Opening, reading, writing and closing files. */
#include "core/base/file.h"
#include "fs/kernel/view.h"
#include "fs/volume/barrier.h"
#include "fs/volume/content.h"
#include "fs/volume/edit.h"
#include "fs/volume/outbox.h"
#include "fs/volume/publish.h"
#include "fs/volume/reach.h"
#include "fs/volume/revision.h"
#include "fs/volume/seen.h"

#include <fcntl.h>
#include <unistd.h>

static bool opens_for_writing(const struct call *call)
{
    return (call->file.flags & O_ACCMODE) != O_RDONLY;
}

static void begin_handle(struct call *call, struct node *node)
{
    struct file *file = content_file(tree_hold(node));
    const bool writes = opens_for_writing(call);
    call->file.fh = writes ? HANDLE_WRITES : 0;
    call->file.noflush = !writes;
    call->file.keep_cache = file->pages_valid;
    file->pages_valid = true;
    file->shrank &= file->opens > 0;
    file->opens++;
    volume_of(node)->handles++;
    file->writers += writes;
    volume_of(node)->writers += writes;
}

static void end_handle(struct node *node, uint64_t handle)
{
    struct file *file = node->file;
    const bool writes = handle & HANDLE_WRITES;
    file->opens--;
    volume_of(node)->handles--;
    file->writers -= writes;
    volume_of(node)->writers -= writes;
    publish_finish(node);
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

/* Opening to write is not reading: editors do it just before they cut the file to nothing. */
static int prepare_content(struct call *call, struct node *node)
{
    int result = check_open(call, node);
    if (result == 0 && call->file.flags & O_TRUNC) {
        result = revision_need(node, &call->demand, 0);
        return result != 0 ? result : revision_resize(node, 0);
    }
    if (result != 0 || opens_for_writing(call))
        return result;
    result = content_need_open(node, &call->demand);
    if (result == 0 && node->size == 0 && !node->file->revision)
        seen_note(node, -1, false);
    if (result == 0)
        volume_note_read(node);
    return result;
}

static int run_open(struct call *call)
{
    struct node *node = call->node;
    if (call->replay) {
        /* Without keep_cache, this drops the pages of whoever has the file open. */
        call->file.fh = HANDLE_REPLAYED;
        call->file.noflush = true;
        fuse_reply_open(call->request, &call->file);
        return 0;
    }
    int result = reach_need_awake(call->volume, &call->demand);
    if (result == 0)
        result = view_need_node(call);
    if (result == 0)
        result = prepare_content(call, node);
    if (result != 0)
        return result;
    begin_handle(call, node);
    if (fuse_reply_open(call->request, &call->file) != 0)
        end_handle(node, call->file.fh);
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
    if (exclusive && barrier_applies(call->name))
        return barrier_need(&call->barrier, call->node, call->name, mode, node);
    name = tree_claim(call->node, call->name);
    result = edit_create(name, mode, &call->demand);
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
        end_handle(node, call->file.fh);
    return 0;
}

static void on_create(fuse_req_t request, fuse_ino_t id, const char *name, mode_t mode,
                      struct fuse_file_info *file)
{
    call_start(request, id,
               &(struct call){.run = run_create, .name = name, .mode = mode, .file = *file});
}

/*
 * The kernel takes a short answer for the file's end only if it has heard nothing about the file
 * since it asked; else it pads with zeros up to the size that it knew. So that read fails. It is a
 * read-ahead, which the kernel repeats without telling the program.
 */
static bool would_be_padded(const struct call *call, size_t size)
{
    struct file *file = call->node->file;
    if (!file->shrank || size == call->size || call->file.flags & O_DIRECT)
        return false;
    file->shrank = false;
    return true;
}

static int run_read(struct call *call)
{
    struct node *node = call->node;
    const struct file *file = node->file;
    const size_t size =
        call->offset < node->size ? SMALLER(call->size, node->size - call->offset) : 0;
    if (size > 0 && !file->revision) {
        const int result = content_need_range(node, &call->demand, call->offset, size);
        if (result != 0)
            return result;
        seen_note(node, file->fd, false);
    }
    if (would_be_padded(call, size))
        return -EIO;
    uint8_t *bytes = buf_reserve(&call->kernel->reply, size);
    const int fd = file->revision ? file->revision->fd : file->fd;
    if (file_read_at(fd, bytes, size, (int64_t)call->offset, NULL) < 0)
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
    int result = revision_need(call->node, &call->demand, UINT64_MAX);
    if (result == 0)
        result = revision_write(call->node, call->data, call->size, call->offset, appends);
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
    if (call->flags || end <= call->node->size)
        return call_done(call);
    int result = revision_need(call->node, &call->demand, UINT64_MAX);
    if (result == 0)
        result = revision_resize(call->node, end);
    return result != 0 ? result : call_done(call);
}

static void on_fallocate(fuse_req_t request, fuse_ino_t id, int mode, off_t offset, off_t size,
                         struct fuse_file_info *file)
{
    (void)file;
    struct call call = {.run = run_fallocate,
                        .flags = (uint32_t)mode,
                        .offset = (uint64_t)offset,
                        .size = (size_t)size};
    call_start(request, id, &call);
}

static void on_flush(fuse_req_t request, fuse_ino_t id, struct fuse_file_info *file)
{
    fuse_reply_err(request, file->fh & HANDLE_WRITES ? -revision_flush(call_node(request, id)) : 0);
}

static int run_release(struct call *call)
{
    if (!(call->file.fh & HANDLE_REPLAYED))
        end_handle(call->node, call->file.fh);
    return call_done(call);
}

static void on_release(fuse_req_t request, fuse_ino_t id, struct fuse_file_info *file)
{
    call_start(request, id, &(struct call){.run = run_release, .file = *file});
}

static int run_fsync(struct call *call)
{
    if (!call->volume || !volume_is_active(call->volume))
        return call_done(call);
    int result = 0;
    if (!call->again) {
        result = publish_revision(call->node);
        call->order = outbox_last_order(call->volume);
        outbox_hurry(call->volume);
    }
    const struct node *node = call->node->directory ? NULL : call->node;
    if (result == 0)
        result = outbox_need_sent(call->volume, node, call->order, &call->demand);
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
