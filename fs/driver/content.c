#include "fs/driver/content.h"

#include "core/base/file.h"
#include "core/base/random.h"
#include "fs/driver/outbox.h"
#include "fs/model/revision.h"
#include "fs/store/journal.h"

#include <fcntl.h>

enum { RACY_MS = 3000, EXTEND_LIMIT = 16 << 20 };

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
    content->is_racy = content->is_suspect = false;
}

/* The next mount finds a blob by its stamp. */
void content_free(struct node *node)
{
    struct content *content = node->file->content;
    if (!content)
        return;
    content_close(node);
    drop_blob(content,
              content->blob && blob_key(content->blob) == node->stamp && !volume_of(node)->tasks);
    free(content);
}

static uint64_t published_size(const struct node *node)
{
    const struct revision *revision = tree_revision(node);
    return revision ? revision->size_before : node->size;
}

/* The first of the pending appends that follow the base. */
static const struct change *first_append(const struct node *node)
{
    const struct change *save = pending_last_save(node);
    return LIST_ITEM(save ? save->in_file.next : node->file->writes.first, struct change, in_file);
}

static const struct change *next_write(const struct change *change)
{
    return LIST_ITEM(change->in_file.next, struct change, in_file);
}

uint64_t content_base_size(const struct node *node)
{
    uint64_t size = published_size(node);
    for (const struct change *at = node->file ? first_append(node) : NULL; at; at = next_write(at))
        size -= SMALLER(at->record.operation.size, size);
    return size;
}

bool content_is_local(const struct node *node)
{
    const struct revision *revision = tree_revision(node);
    return (revision && revision->kind != REVISION_APPEND) || pending_last_save(node) ||
           content_base_size(node) == 0;
}

static bool is_racy(const struct node *node)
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
    return has_stamp(node) && !is_racy(node) ? node->stamp : random_u64();
}

static void take_blob(struct node *node, struct blob *blob)
{
    struct content *content = node->file->content;
    content->blob = blob;
    content->fetched = tree_tick(node->tree);
    content->is_racy = is_racy(node);
}

struct blob *content_blob(struct node *node)
{
    struct content *content = node->file ? node->file->content : NULL;
    if (content && content->blob)
        return content->blob;
    struct blob *found =
        has_stamp(node) && !pending_last_save(node)
            ? blob_find(volume_of(node)->cache, node->stamp, content_base_size(node))
            : NULL;
    if (found) {
        content_of(node);
        take_blob(node, found);
    }
    return found;
}

struct blob *content_new_blob(struct node *node)
{
    drop_blob(content_of(node), false);
    take_blob(node, blob_new(volume_of(node)->cache, new_key(node), content_base_size(node)));
    return node->file->content->blob;
}

bool content_has(struct node *node, uint64_t offset, uint64_t size)
{
    if (content_is_local(node) || offset >= content_base_size(node))
        return true;
    struct blob *blob = content_blob(node);
    return blob && blob_size(blob) == content_base_size(node) && blob_has(blob, offset, size);
}

static int body_fd(struct node *node, uint64_t body)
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
        return body_fd(node, save->record.body);
    return content_blob(node) ? blob_fd(content_blob(node)) : -ENOENT;
}

/* What is still to be read, from the start of the next part of the file. */
struct reading {
    uint64_t offset;
    size_t size;
    uint8_t *bytes;
};

/* Whether it needs anything of a part of this size. If not, it passes over the part. */
static bool reaches(struct reading *reading, uint64_t size)
{
    if (reading->size > 0 && reading->offset < size)
        return true;
    reading->offset -= SMALLER(reading->offset, size);
    return false;
}

static int read_part(struct reading *reading, int fd, uint64_t size)
{
    const size_t length = SMALLER(reading->size, size - reading->offset);
    const int result =
        fd < 0 ? fd : file_read_at(fd, reading->bytes, length, (int64_t)reading->offset, NULL);
    *reading = (struct reading){0, reading->size - length, reading->bytes + length};
    return result;
}

static int read_published(struct node *node, struct reading *reading)
{
    const uint64_t base_size = content_base_size(node);
    int result = reaches(reading, base_size) ? read_part(reading, base_fd(node), base_size) : 0;
    for (const struct change *at = first_append(node); at && result == 0; at = next_write(at))
        if (reaches(reading, at->record.operation.size))
            result = read_part(reading, body_fd(node, at->record.body), at->record.operation.size);
    return result;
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
    const struct revision *revision = tree_revision(node);
    struct reading reading = {offset, size, bytes};
    int result = 0;
    if (!revision || revision->kind == REVISION_APPEND)
        result = read_published(node, &reading);
    if (result == 0 && reading.size > 0)
        result = read_part(&reading, revision ? content->revision_fd : -EIO, UINT64_MAX);
    return result;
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
    const uint64_t size = published_size(node);
    content_of(node);
    const bool is_read =
        read_published(node, &(struct reading){0, size, buf_reserve(bytes, size)}) == 0;
    buf_commit(bytes, is_read ? size : 0);
    rest(node);
    return is_read;
}

int content_open_base(struct node *node)
{
    content_of(node);
    int fd = base_fd(node);
    if (fd >= 0 && (fd = fcntl(fd, F_DUPFD_CLOEXEC, 0)) < 0)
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
    if (!seen && node->file->opens)
        content->size_told = LARGER(content->size_told, node->size);
    content->pages_valid &= seen;
    drop_blob(content, false);
    drop_spare(node);
}

void content_confirm(struct node *node, uint64_t order)
{
    struct content *content = node->file ? node->file->content : NULL;
    if (!content || !content->blob)
        return;
    if (content->is_racy)
        content->is_suspect |= content->fetched < order;
    else if (has_stamp(node))
        blob_rekey(content->blob, node->stamp);
}

void content_offer(struct node *node, const void *bytes)
{
    if (node->size == 0 || node->claims || tree_revision(node) || content_blob(node))
        return;
    blob_write(content_new_blob(node), 0, bytes, node->size, false);
    rest(node);
}

static void extend(struct node *node, const struct record *record)
{
    struct content *content = node->file->content;
    const size_t size = record->operation.size;
    if (!content->blob || size == 0)
        return;
    uint8_t *bytes = size <= EXTEND_LIMIT ? mem_resize(NULL, size, 1) : NULL;
    /* Its key is that of the shorter version, which another mount may be about to open. */
    blob_rekey(content->blob, new_key(node));
    if (!bytes || read_part(&(struct reading){0, size, bytes}, body_fd(node, record->body), size) ||
        blob_extend(content->blob, bytes, size) < 0)
        drop_blob(content, false);
    else
        take_blob(node, content->blob);
    content_release_ranges(content->ranges);
    content->ranges = NULL;
    free(bytes);
}

void content_note_delivered(struct node *node, const struct change *change)
{
    const struct volume *volume = volume_of(node);
    const struct record *record = &change->record;
    const struct change *save = pending_last_save(node);
    struct content *content = content_of(node);
    if (save && save != change)
        return;
    if (!save && record->entry.size > record->operation.size) {
        extend(node, record);
    } else {
        drop_blob(content, false);
        char *path = bodies_path(journal_bodies(volume->journal), record->body);
        struct blob *blob = record->body ? blob_adopt(volume->cache, new_key(node), path,
                                                      record->operation.size, change->aid->hashes)
                                         : NULL;
        if (blob)
            take_blob(node, blob);
        free(path);
    }
    rest(node);
}
