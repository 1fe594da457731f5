#include "fs/kernel/stale.h"

enum { FIRST_PAUSE_MS = 5, LAST_PAUSE_MS = 100, GIVE_UP_MS = 2000, ATTRIBUTES_ONLY = -1 };

/*
 * The kernel makes an inode only when the program that looked it up runs again. Until then it has
 * nothing to invalidate, and afterwards it would believe the old answer for a whole lease. Or else
 * it has just forgotten the node, which may be freed: so only the id is kept.
 */
struct unheard {
    fuse_ino_t id;
    int64_t until;
};

static bool is_heard(const struct kernel *kernel, fuse_ino_t id, off_t offset)
{
    return !kernel->poll ||
           fuse_lowlevel_notify_inval_inode(kernel->session, id, offset, 0) != -ENOENT;
}

/* Returns whether any are left. */
static bool repeat_all(struct kernel *kernel)
{
    struct unheard *items = (void *)kernel->unheard.data;
    const int64_t now = clock_ms();
    size_t left = 0;
    for (size_t i = 0; i < kernel->unheard.length / sizeof *items; i++)
        if (!is_heard(kernel, items[i].id, ATTRIBUTES_ONLY) && now < items[i].until)
            items[left++] = items[i];
    buf_truncate(&kernel->unheard, left * sizeof *items);
    return left > 0;
}

static void keep_repeating(struct task *task, void *argument)
{
    for (int64_t pause = FIRST_PAUSE_MS; task_sleep(task, pause) == 0 && repeat_all(argument);)
        pause = SMALLER(pause * 2, (int64_t)LAST_PAUSE_MS);
}

void stale_tell(void *context, struct node *node)
{
    struct kernel *kernel = context;
    /* Saying it twice would gain nothing, and make the kernel ignore a short read under way. */
    if (!kernel->poll || (node->file && node->told_stale))
        return;
    node->told_stale = true;
    const fuse_ino_t id = call_node_id(kernel, node);
    if ((node->lookups == 0 && id != FUSE_ROOT_ID) ||
        is_heard(kernel, id, node->directory ? 0 : ATTRIBUTES_ONLY) || kernel->stopping)
        return;
    if (kernel->unheard.length == 0)
        task_group_spawn(kernel->calls, keep_repeating, kernel);
    const struct unheard unheard = {id, clock_ms() + GIVE_UP_MS};
    buf_append(&kernel->unheard, &unheard, sizeof unheard);
}

void stale_repeat(const struct kernel *kernel, const struct node *node)
{
    if (kernel->unheard.length > 0 && node->told_stale)
        is_heard(kernel, call_node_id(kernel, node), ATTRIBUTES_ONLY);
}
