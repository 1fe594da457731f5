#include "fs/kernel/resizing.h"

#include "fs/driver/content.h"

#include <fcntl.h>

enum { DIRECT_MS = 5000, PATIENCE_MS = 5000 };

/* Notes when, since `size_told` does not last. */
static bool notice_shrinking(struct node *node)
{
    struct content *content = content_of(node);
    if (content->size_told <= node->size)
        return false;
    if (content->size_told >= FILES_SMALL_MAX)
        content->shrunk_ms = content->changed_ms;
    return true;
}

/* The file has only grown, but the news of that has overtaken the fetch. */
static bool is_fetch_behind(const struct call *call)
{
    struct node *node = call->node;
    return node->claims && node->names && node->names->remote.size >= content_of(node)->size_told &&
           clock_ms() - call->demand.started < PATIENCE_MS;
}

int resizing_check_read(const struct call *call, size_t size)
{
    struct content *content = content_of(call->node);
    const bool is_direct =
        call->file.flags & O_DIRECT || (call_handle(call) && call_handle(call)->is_direct);
    const bool knows_size = content->size_retold && content->size_retold < call->demand.since;
    if (!notice_shrinking(call->node) || size == call->size || is_direct || knows_size)
        return 0;
    if (is_fetch_behind(call))
        return DEMAND_WAIT;
    content->size_told = 0;
    return -EIO;
}

void resizing_note_waiting(struct call *call)
{
    content_of(call->node)->reads_waiting += !call->is_waiting_read;
    call->is_waiting_read = true;
}

void resizing_end_call(const struct call *call)
{
    if (call->is_waiting_read && --content_of(call->node)->reads_waiting == 0)
        volume_advance(call->volume);
}

bool resizing_delays(const struct call *call)
{
    const struct content *content =
        call->node && call->node->file ? call->node->file->content : NULL;
    return content && content->reads_waiting > 0 && !content->size_retold &&
           clock_ms() - call->demand.started < PATIENCE_MS;
}

bool resizing_needs_direct(struct node *node)
{
    const struct content *content = content_of(node);
    notice_shrinking(node);
    return node->size >= FILES_SMALL_MAX && content->shrunk_ms &&
           clock_ms() - content->shrunk_ms < DIRECT_MS;
}
