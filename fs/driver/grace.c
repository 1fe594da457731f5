#include "fs/driver/grace.h"

#include "fs/driver/content.h"

enum { GRACE_MS = 250 }; /* from the first open */

/* And no lock or sync has come since. */
static bool was_just_opened(const struct node *node)
{
    const struct content *content = node->file->content;
    return node->file->opens > 0 && content->opened > volume_of(node)->last_barrier &&
           clock_ms() - content->opened_ms < GRACE_MS;
}

/* Not so if it has writes of ours, or has changed since it was opened. */
static bool shows_cached_version(const struct node *node)
{
    const struct content *content = node->file->content;
    return content->pages_valid && !content->locks && node->file->writers == 0 &&
           (node->size == 0 || (content->blob && blob_size(content->blob) == node->size));
}

void grace_begin(struct node *node)
{
    if (!was_just_opened(node) || node->size >= FILES_SMALL_MAX || !shows_cached_version(node))
        return;
    grace_end(node);
    struct grace *grace = node->file->content->grace = MEM_NEW(struct grace);
    *grace = (struct grace){.mtime = node->mtime, .ctime = node->ctime};
    if (node->size > 0 && !content_read_all(node, &grace->bytes))
        grace_end(node);
}

const struct grace *grace_of(const struct node *node)
{
    const struct content *content = node->file ? node->file->content : NULL;
    const struct grace *grace = content ? content->grace : NULL;
    return grace && was_just_opened(node) ? grace : NULL;
}

void grace_end(struct node *node)
{
    struct content *content = node->file->content;
    if (!content->grace)
        return;
    buf_free(&content->grace->bytes);
    free(content->grace);
    content->grace = NULL;
    volume_advance(volume_of(node));
}

void grace_end_all(struct volume *volume)
{
    volume->last_barrier = volume_tick(volume);
    volume_advance(volume);
}
