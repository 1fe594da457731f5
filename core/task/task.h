/*
 * Tasks: coroutines on the process's one libuv loop, so that code which waits reads top to bottom.
 *
 * A function whose first parameter is a non-const `struct task *` may wait, and other tasks and
 * callbacks run meanwhile; nothing else interrupts a task. Waits return 0, -ETIMEDOUT at their
 * deadline (a value of clock_ms, or CLOCK_NEVER) or -ECANCELED. Cancellation is sticky: every later
 * wait of that task fails at once, so it unwinds through its ordinary error paths.
 * A task has 256 KiB of stack: keep large buffers on the heap and bound recursion.
 */
#pragma once

#include "core/base/clock.h"
#include "core/base/list.h"

#include <uv.h>

struct task;
struct task_group;

typedef void task_function(struct task *task, void *argument);

/*
 * Makes a loop, runs `function` as its first task and returns its result. By then the function must
 * have closed its groups and called uv_close on its handles. SIGPIPE is ignored from here on.
 */
int task_main(int (*function)(struct task *task, void *argument), void *argument);
uv_loop_t *task_loop(const struct task *task);

int task_sleep_until(struct task *task, int64_t deadline);
int task_sleep(struct task *task, int64_t milliseconds);
/* Lets the loop poll and other tasks run. */
int task_yield(struct task *task);
/* Runs `work` on libuv's thread pool. It is always waited for, cancelled or not. */
void task_offload(struct task *task, void (*work)(void *argument), void *argument);

/* `task` must not have ended. */
void task_cancel(struct task *task);
bool task_is_cancelled(const struct task *task);
/* Between these, which nest, cancellation is held back: for cleanup that has to wait. */
void task_shield(struct task *task);
void task_unshield(struct task *task);

/* Something to wait for, in a loop that tests the state. A zeroed one is ready. */
struct condition {
    struct list waiters;
};

int condition_wait(struct task *task, struct condition *condition, int64_t deadline);
/* Makes all waiters ready; they run later. May be called from any callback on the loop. */
void condition_signal(struct condition *condition);

/* Every task but the first belongs to a group, whose owner closes it before freeing what they use.
 */
NEVER_NULL struct task_group *task_group_new(uv_loop_t *loop);
/* The new task runs later, never inside this call, and always runs, even if cancelled first. */
NEVER_NULL struct task *task_group_spawn(struct task_group *group, task_function *function,
                                         void *argument);
size_t task_group_count(const struct task_group *group);
/* Cancels the present members. */
void task_group_cancel(struct task_group *group);
/* Waits until at most `count` members are left. */
int task_group_wait(struct task *task, struct task_group *group, size_t count, int64_t deadline);
/* Cancels the members, waits for their end and frees the group, which may be NULL. */
void task_group_close(struct task *task, struct task_group *group);
