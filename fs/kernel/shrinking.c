#include "fs/kernel/shrinking.h"

#include "fs/driver/content.h"

#include <fcntl.h>

enum { DIRECT_MS = 5000 };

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

bool shrinking_refuses(const struct call *call, size_t size)
{
    struct content *content = content_of(call->node);
    const bool is_direct =
        call->file.flags & O_DIRECT || (call_handle(call) && call_handle(call)->is_direct);
    const bool knows_size = content->size_retold && content->size_retold < call->demand.since;
    if (!notice_shrinking(call->node) || size == call->size || is_direct || knows_size)
        return false;
    content->size_told = 0;
    return true;
}

bool shrinking_needs_direct(struct node *node)
{
    const struct content *content = content_of(node);
    notice_shrinking(node);
    return node->size >= FILES_SMALL_MAX && content->shrunk_ms &&
           clock_ms() - content->shrunk_ms < DIRECT_MS;
}
