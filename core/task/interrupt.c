#include "core/task/interrupt.h"

#include "core/task/signals.h"

static void await_signal(struct task *task, void *victim)
{
    struct signals *signals =
        signals_open(task_loop(task), (const int[]){SIGINT, SIGTERM, SIGHUP, 0});
    int number = 0;
    if (signals_wait(task, signals, CLOCK_NEVER, &number) == 0)
        task_cancel(victim);
    signals_close(signals);
}

struct task_group *interrupt_cancels(struct task *task)
{
    struct task_group *group = task_group_new(task_loop(task));
    task_group_spawn(group, await_signal, task);
    return group;
}
