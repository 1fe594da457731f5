#include "fs/driver/versions.h"

#include "core/base/file.h"
#include "fs/driver/content.h"
#include "fs/model/pending.h"
#include "fs/store/journal.h"
#include "fs/store/saves.h"

#include <string.h>
#include <xxhash.h>

void versions_keep_bytes(struct model *model, const struct file_expectation *digest,
                         const struct buf *bytes)
{
    cache_store(volume_of_model(model)->cache, digest->hash, bytes->data, bytes->length);
}

void versions_keep(struct node *node, const struct file_expectation *digest)
{
    if (cache_size(volume_of(node)->cache, digest->hash) >= (int64_t)digest->size)
        return;
    const struct blob *blob = node->file->writes.first ? NULL : content_blob(node);
    if (blob && blob_is_whole(blob) && blob_link(blob, digest->hash) == 0)
        return;
    struct buf bytes = {0};
    if (content_read_published(node, &bytes))
        versions_keep_bytes(model_of(node), digest, &bytes);
    buf_free(&bytes);
}

static bool is_version(const struct file_expectation *digest, const struct buf *bytes)
{
    return bytes->length == digest->size && XXH3_64bits(bytes->data, bytes->length) == digest->hash;
}

/* One that changed while nothing was mounted is still under its stamp, or among the saves. */
bool versions_load(struct model *model, const struct file_expectation *digest, struct buf *bytes)
{
    const struct volume *volume = volume_of_model(model);
    const uint64_t keys[] = {digest->hash, digest->stamp};
    for (size_t i = 0; i < COUNT_OF(keys); i++)
        if (cache_load(volume->cache, keys[i], digest->size, bytes) == 0 &&
            is_version(digest, bytes))
            return true;
    buf_truncate(bytes, 0);
    int fd = saves_open(volume->host->saves, digest->size, digest->hash);
    if (fd < 0)
        return false;
    if (file_read_at(fd, buf_reserve(bytes, digest->size), digest->size, 0, NULL) == 0)
        buf_commit(bytes, digest->size);
    file_close(&fd);
    return is_version(digest, bytes);
}

void versions_discard(struct model *model, const struct file_expectation *digest)
{
    cache_remove(volume_of_model(model)->cache, digest->hash);
}

void versions_note_replaced(struct model *model, const char *path,
                            const struct file_expectation *saved)
{
    const struct volume *volume = volume_of_model(model);
    saves_note_replaced(volume->host->saves, conflicts_owner(volume->sandbox), path, saved->hash);
}

/* A file that holds what the change brought, at its start; else NULL. */
static char *file_of_save(const struct volume *volume, const struct change *change)
{
    const struct record *record = &change->record;
    if (record->body &&
        (record->operation.is_ranged || record->saved.size == record->operation.size))
        return bodies_path(journal_bodies(volume->journal), record->body);
    const struct file *file = change->node->file;
    const struct blob *blob = file->content ? file->content->blob : NULL;
    const bool is_cached = record->operation.kind == FILE_RENAME && blob && blob_is_whole(blob) &&
                           file->digest.hash == record->saved.hash;
    return is_cached ? cache_path(volume->cache, blob_key(blob)) : NULL;
}

/* A temporary file is kept under the name that it has been given by now. */
void versions_keep_save(struct volume *volume, const struct change *change)
{
    const struct file_expectation *saved = &change->record.saved;
    struct node *node = change->node;
    if (!saved->ours || !node || !node->file || change->record.stage != RECORD_TO_SEND)
        return;
    char *path = node->names ? tree_path(node) : mem_string(change->record.operation.path);
    const uint64_t kept_as = XXH3_64bits_withSeed(path, strlen(path), saved->hash);
    char *file = content_of(node)->kept_as == kept_as ? NULL : file_of_save(volume, change);
    const struct file_operation *operation = &change->record.operation;
    const struct conflict_owner owner = conflicts_owner(volume->sandbox);
    if (file && operation->is_ranged)
        saves_keep_partial(volume->host->saves, owner, path, file, operation->size, saved->hash);
    else if (file)
        saves_keep(volume->host->saves, owner, path, file, saved->size, saved->hash);
    if (file)
        content_of(node)->kept_as = kept_as;
    free(file);
    free(path);
}
