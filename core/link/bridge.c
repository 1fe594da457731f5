#include "core/link/bridge.h"

struct way {
    struct byte_pipe *from;
    struct byte_pipe *to;
};

static void copy(struct task *task, void *argument)
{
    const struct way *way = argument;
    struct buf bytes = {0};
    while (way->from->read(task, way->from, &bytes, CLOCK_NEVER, NULL) == 0 &&
           way->to->write(task, way->to, bytes.data, bytes.length, CLOCK_NEVER, NULL) == 0)
        buf_truncate(&bytes, 0);
    buf_free(&bytes);
}

void bridge_run(struct task *task, struct byte_pipe *one, struct byte_pipe *other)
{
    struct way ways[] = {{one, other}, {other, one}};
    struct task_group *group = task_group_new(task_loop(task));
    task_group_spawn(group, copy, &ways[0]);
    task_group_spawn(group, copy, &ways[1]);
    task_group_wait(task, group, 1, CLOCK_NEVER);
    task_group_close(task, group);
}
