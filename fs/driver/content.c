#include "fs/driver/content.h"

#include "core/base/file.h"
#include "core/base/random.h"
#include "fs/driver/blob_index.h"
#include "fs/driver/grace.h"
#include "fs/driver/layers.h"
#include "fs/driver/outbox.h"
#include "fs/model/revision.h"
#include "fs/store/journal.h"

#include <fcntl.h>
#include <string.h>

enum { RACY_MS = 3000 };

struct content *content_of(struct node *node)
{
    struct file *file = tree_file(node);
    if (!file->content) {
        file->content = MEM_NEW(struct content);
        file->content->body_fd = file->content->revision_fd = -1;
    }
    return file->content;
}

void content_release_ranges(struct ranges *ranges)
{
    if (ranges && --ranges->references == 0)
        free(ranges);
}

static void drop_spare(struct node *node)
{
    struct content *content = node->file->content;
    if (content->spare_body)
        outbox_remove_body(model_of(node), content->spare_body);
    content->spare_body = 0;
}

void content_close(struct node *node)
{
    struct content *content = content_of(node);
    file_close(&content->body_fd);
    grace_end(node);
    drop_spare(node);
    if (content->blob)
        blob_rest(content->blob);
}

static void drop_blob(struct content *content, bool stays)
{
    blob_free(content->blob, stays);
    content_release_ranges(content->ranges);
    content->blob = NULL;
    content->ranges = NULL;
    content->is_racy = content->is_suspect = content->is_fully_cached = false;
}

static bool is_large(const struct blob *blob)
{
    return blob && blob_size(blob) >= BLOB_LARGE;
}

/* The next mount finds a blob by its stamp. A large file may have gone to another name. */
void content_free(struct node *node)
{
    struct content *content = node->file->content;
    if (!content)
        return;
    content_close(node);
    const bool is_stamped = content->blob && blob_key(content->blob) == node->stamp;
    drop_blob(content, is_large(content->blob) || (is_stamped && !volume_of(node)->tasks));
    free(content);
}

bool content_is_local(const struct node *node)
{
    return (tree_revision(node) && !revision_is_partial(node)) || pending_last_save(node) ||
           layers_base_size(node) == 0;
}

bool content_is_racy(const struct node *node)
{
    const struct content *content = node->file->content;
    const int64_t age = clock_wall_ms() - node->mtime / 1000000;
    const int64_t on_its_way = content->is_fetching ? clock_ms() - content->asked_ms : 0;
    return !volume_of(node)->traits.guest && age > -RACY_MS && age < RACY_MS + on_its_way;
}

static bool has_stamp(const struct node *node)
{
    return node->stamp && node->stamp != STAMP_OUTDATED;
}

/* Only a key that is the stamp is found by the next mount. */
static uint64_t new_key(const struct node *node)
{
    return has_stamp(node) && !content_is_racy(node) ? node->stamp : random_u64();
}

static void take_blob(struct node *node, struct blob *blob)
{
    struct content *content = node->file->content;
    content->blob = blob;
    content->fetched = tree_tick(node->tree);
    content->is_racy = content_is_racy(node);
}

static struct blob *begin_blob(struct node *node, struct blob *blob)
{
    take_blob(node, blob);
    blob_index_add(node, blob, NULL);
    return blob;
}

static struct blob *find_blob(const struct node *node)
{
    const struct change *first = layers_first(node);
    const uint64_t size = layers_base_size(node);
    struct blob *found = first && size >= BLOB_LARGE ? blob_index_find_base(first, size) : NULL;
    return found || !has_stamp(node) ? found : blob_find(volume_of(node)->cache, node->stamp, size);
}

struct blob *content_blob(struct node *node)
{
    struct content *content = node->file ? node->file->content : NULL;
    if (content && content->blob)
        return content->blob;
    struct blob *found = pending_last_save(node) ? NULL : find_blob(node);
    if (found) {
        content_of(node);
        begin_blob(node, found);
    }
    return found;
}

struct blob *content_new_blob(struct node *node)
{
    drop_blob(content_of(node), false);
    return begin_blob(node,
                      blob_new(volume_of(node)->cache, new_key(node), layers_base_size(node)));
}

struct blob *content_inherit_blob(struct node *node)
{
    drop_blob(content_of(node), false);
    const uint64_t size = layers_base_size(node);
    struct blob *earlier = size >= BLOB_LARGE ? blob_index_find_earlier(node) : NULL;
    if (earlier && blob_pass_on(earlier, new_key(node), size) == 0)
        return begin_blob(node, earlier);
    blob_free(earlier, false);
    return content_new_blob(node);
}

bool content_has_base(struct node *node, struct span span)
{
    if (span.start >= span.end || pending_last_save(node))
        return true;
    struct blob *blob = content_blob(node);
    return blob && blob_size(blob) == layers_base_size(node) &&
           (!is_large(blob) || blob_fd(blob) >= 0) &&
           blob_has(blob, span.start, span.end - span.start);
}

bool content_has(struct node *node, uint64_t offset, uint64_t size)
{
    return content_is_local(node) ||
           content_has_base(node,
                            layers_narrow(node, LAYERS_ALL, (struct span){offset, offset + size}));
}

int content_body_fd(struct node *node, uint64_t body)
{
    struct content *content = content_of(node);
    if (content->body_fd >= 0 && content->body == body)
        return content->body_fd;
    file_close(&content->body_fd);
    const int fd = bodies_open_one(journal_bodies(volume_of(node)->journal), body);
    content->body = body;
    content->body_fd = LARGER(fd, -1);
    return fd;
}

static int base_fd(struct node *node)
{
    const struct change *save = pending_last_save(node);
    if (save)
        return content_body_fd(node, save->record.body);
    return content_blob(node) ? blob_fd(content_blob(node)) : -ENOENT;
}

static int read_layers(struct node *node, enum layers layers, struct span span, uint8_t *bytes)
{
    const struct span base = layers_narrow(node, layers, span);
    const size_t length = base.end - base.start;
    if (length < span.end - span.start)
        memset(bytes, 0, span.end - span.start);
    const int fd = length > 0 ? base_fd(node) : 0;
    int result = SMALLER(fd, 0);
    if (result == 0 && length > 0)
        result =
            file_read_at(fd, bytes + (base.start - span.start), length, (int64_t)base.start, NULL);
    return result < 0 ? result : layers_overlay(node, layers, span, bytes);
}

/* Only a handle keeps descriptors open. */
static void rest(struct node *node)
{
    struct content *content = node->file->content;
    if (node->file->opens > 0)
        return;
    file_close(&content->body_fd);
    if (content->blob)
        blob_rest(content->blob);
}

int content_read(struct node *node, uint64_t offset, size_t size, uint8_t *bytes)
{
    const struct content *content = content_of(node);
    if (tree_revision(node) && !revision_is_partial(node))
        return file_read_at(content->revision_fd, bytes, size, (int64_t)offset, NULL);
    return read_layers(node, LAYERS_ALL, (struct span){offset, offset + size}, bytes);
}

bool content_read_all(struct node *node, struct buf *bytes)
{
    const struct blob *blob = content_of(node)->blob;
    buf_truncate(bytes, 0);
    const bool is_read = (content_is_local(node) || !blob || !blob_has_gap(blob)) &&
                         content_has(node, 0, node->size) &&
                         content_read(node, 0, node->size, buf_reserve(bytes, node->size)) == 0;
    buf_commit(bytes, is_read ? node->size : 0);
    rest(node);
    return is_read;
}

bool content_read_published(struct node *node, struct buf *bytes)
{
    const struct span all = {0, layers_published_size(node)};
    const size_t size = all.end;
    content_of(node);
    const bool is_read = read_layers(node, LAYERS_PUBLISHED, all, buf_reserve(bytes, size)) == 0;
    buf_commit(bytes, is_read ? size : 0);
    rest(node);
    return is_read;
}

int content_open_base(struct node *node)
{
    content_of(node);
    struct blob *blob = pending_last_save(node) ? NULL : content_blob(node);
    int fd = blob ? blob_open(blob) : base_fd(node);
    if (!blob && fd >= 0 && (fd = fcntl(fd, F_DUPFD_CLOEXEC, 0)) < 0)
        fd = -errno;
    rest(node);
    return fd;
}

void content_secure(struct node *node)
{
    if (node->file && node->file->opens && !content_is_local(node) && content_blob(node))
        blob_fd(content_blob(node));
}

void content_outdate(struct node *node, bool seen)
{
    struct content *content = node->file->content;
    if (!content)
        return;
    if (content->ranges)
        content->overtaken_ms = clock_ms();
    if (!seen && node->file->opens) {
        content->size_told = content->size_retold ? node->size : content->size_told;
        content->size_retold = 0;
        content->changed_ms = clock_ms();
        grace_begin(node);
    }
    content->pages_valid &= seen;
    /* Most of a large file tends to outlast a change in the sandbox. */
    const bool stays = !seen && is_large(content->blob) && volume_of(node)->traits.guest;
    if (stays) {
        blob_index_add(node, content->blob, NULL);
        blob_doubt(content->blob);
    }
    drop_blob(content, stays);
    drop_spare(node);
}

void content_confirm(struct node *node, uint64_t order)
{
    struct content *content = node->file ? node->file->content : NULL;
    if (!content || !content->blob)
        return;
    if (content->is_racy)
        content->is_suspect |= content->fetched < order;
    else if (has_stamp(node) && blob_key(content->blob) != node->stamp) {
        blob_rekey(content->blob, node->stamp);
        blob_index_add(node, content->blob, layers_first(node));
    }
}

void content_offer(struct node *node, const void *bytes)
{
    if (node->size == 0 || node->claims || tree_revision(node) || content_blob(node))
        return;
    blob_write(content_new_blob(node), 0, bytes, node->size, false);
    rest(node);
}

void content_note_layer(struct node *node, const struct change *write)
{
    const struct change *first = layers_first(node);
    if (layers_base_size(node) >= BLOB_LARGE && !pending_last_save(node) && content_blob(node) &&
        !content_of(node)->is_racy)
        blob_index_add(node, content_blob(node), first ? first : write);
    if (write->record.operation.is_ranged)
        drop_spare(node);
}

static void amend(struct node *node, struct change *write)
{
    struct content *content = node->file->content;
    const uint64_t size = layers_base_size(node);
    struct blob *blob = content->blob;
    if (size >= BLOB_LARGE) {
        content->blob = blob = blob ? blob : blob_index_find_base(write, size);
        blob_index_forget_base(write);
    }
    if (!blob)
        return;
    const struct patch *patch = layers_patch(write);
    const int fd = patch && patch->count ? content_body_fd(node, write->record.body) : -1;
    if (!patch || write != layers_first(node) || blob_size(blob) != size ||
        blob_amend(blob, new_key(node), patch, fd) < 0) {
        drop_blob(content, false);
        return;
    }
    if (write->aid->met_other)
        blob_doubt(blob);
    take_blob(node, blob);
    blob_index_add(node, blob, layers_next(write));
    content_release_ranges(content->ranges);
    content->ranges = NULL;
}

void content_note_delivered(struct node *node, const struct change *change)
{
    const struct volume *volume = volume_of(node);
    const struct record *record = &change->record;
    const struct change *save = pending_last_save(node);
    struct content *content = content_of(node);
    if (save && save != change)
        return;
    if (!save && (record->operation.is_ranged || record->entry.size > record->operation.size)) {
        amend(node, (struct change *)change);
    } else {
        drop_blob(content, false);
        char *path = bodies_path(journal_bodies(volume->journal), record->body);
        struct blob *blob = record->body ? blob_adopt(volume->cache, new_key(node), path,
                                                      record->operation.size, change->aid->hashes)
                                         : NULL;
        if (blob) {
            take_blob(node, blob);
            blob_index_add(node, blob, layers_next(change));
        }
        free(path);
    }
    rest(node);
}
