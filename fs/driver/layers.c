#include "fs/driver/layers.h"

#include "fs/driver/content.h"
#include "fs/driver/outbox.h"
#include "fs/model/revision.h"
#include "fs/store/journal.h"

#include <unistd.h>

struct change *layers_first(const struct node *node)
{
    const struct change *save = pending_last_save(node);
    if (save)
        return layers_next(save);
    return node->file ? LIST_ITEM(node->file->writes.first, struct change, in_file) : NULL;
}

struct change *layers_next(const struct change *change)
{
    return LIST_ITEM(change->in_file.next, struct change, in_file);
}

bool layers_any_ranged(const struct node *node)
{
    for (const struct change *at = layers_first(node); at; at = layers_next(at))
        if (at->record.operation.is_ranged)
            return true;
    return revision_is(node, REVISION_RANGED);
}

static uint64_t size_before(const struct record *record)
{
    const struct file_operation *operation = &record->operation;
    return operation->is_ranged ? operation->source_size : record->entry.size - operation->size;
}

uint64_t layers_published_size(const struct node *node)
{
    return tree_revision(node) ? tree_revision(node)->size_before : node->size;
}

uint64_t layers_base_size(const struct node *node)
{
    const struct change *first = layers_first(node);
    return first ? size_before(&first->record) : layers_published_size(node);
}

const struct patch *layers_patch(struct change *change)
{
    const struct record *record = &change->record;
    struct patch *patch = &outbox_aid(change)->patch;
    if (patch->size > 0)
        return patch;
    patch_free(patch);
    if (!record->operation.is_ranged) {
        *patch = patch_of_append(size_before(record), record->operation.size);
        return patch;
    }
    const int fd =
        bodies_open_one(journal_bodies(volume_of(change->name->parent)->journal), record->body);
    const bool is_whole = fd >= 0 &&
                          patch_load(patch, fd, record->operation.size, size_before(record)) == 0 &&
                          patch->length == record->operation.size;
    if (fd >= 0)
        close(fd);
    if (!is_whole)
        patch_free(patch);
    return is_whole ? patch : NULL;
}

struct span layers_narrow(struct node *node, enum layers layers, struct span span)
{
    span.end = SMALLER(span.end, layers_base_size(node));
    if (layers == LAYERS_ALL && revision_is(node, REVISION_RANGED))
        span = patch_narrow(&content_of(node)->patch, span);
    for (struct change *at = layers_first(node); at; at = layers_next(at))
        if (at->record.operation.is_ranged && layers_patch(at))
            span = patch_narrow(layers_patch(at), span);
    return span.start < span.end ? span : (struct span){0, 0};
}

/* A write that was damaged or given up leaves a gap, until those around it have gone too. */
static bool is_unbroken(const struct node *node)
{
    uint64_t size = layers_base_size(node);
    for (const struct change *at = layers_first(node); at; at = layers_next(at)) {
        if (size_before(&at->record) != size)
            return false;
        size = at->record.entry.size;
    }
    return size == layers_published_size(node);
}

static int overlay_write(struct change *change, struct span span, uint8_t *bytes)
{
    const struct patch *patch = layers_patch(change);
    if (!patch)
        return -EIO;
    const int fd =
        patch_touches(patch, span) ? content_body_fd(change->node, change->record.body) : -1;
    return patch_overlay(patch, fd, span, bytes);
}

int layers_overlay(struct node *node, enum layers layers, struct span span, uint8_t *bytes)
{
    const struct content *content = content_of(node);
    int result = is_unbroken(node) ? 0 : -EIO;
    for (struct change *at = layers_first(node); at && result == 0; at = layers_next(at))
        result = overlay_write(at, span, bytes);
    if (result < 0 || layers == LAYERS_PUBLISHED || !tree_revision(node))
        return result;
    if (revision_is(node, REVISION_RANGED))
        return patch_overlay(&content->patch, content->revision_fd, span, bytes);
    const uint64_t start = tree_revision(node)->size_before;
    struct patch tail = patch_of_append(start, node->size - start);
    result = patch_overlay(&tail, content->revision_fd, span, bytes);
    patch_free(&tail);
    return result;
}

static int apply_write(const struct bodies *bodies, struct change *change, int target)
{
    const struct patch *patch = layers_patch(change);
    const int fd = bodies_open_one(bodies, change->record.body);
    const int result = patch ? patch_apply(patch, fd, target) : -EIO;
    if (fd >= 0)
        close(fd);
    return result;
}

int layers_flatten(struct node *node, const struct change *last, uint64_t *body, uint64_t *hash)
{
    const struct bodies *bodies = journal_bodies(volume_of(node)->journal);
    const uint64_t size = layers_base_size(node);
    if (pending_last_save(node) || !is_unbroken(node) ||
        !content_has_base(node, (struct span){0, size}))
        return -ENODATA;
    const int from = content_open_base(node);
    int to = -1;
    int result = bodies_create(bodies, body, &to);
    if (result == 0)
        result = blocks_copy(from, to, size);
    for (struct change *at = layers_first(node); result == 0 && at != layers_next(last);
         at = layers_next(at))
        result = apply_write(bodies, at, to);
    /* It takes the place of bodies that may be on the disk already. */
    if (result == 0 && fdatasync(to) < 0)
        result = -errno;
    if (from >= 0)
        close(from);
    return outbox_finish_body(model_of(node), to, result, last->record.entry.size, body, hash);
}
