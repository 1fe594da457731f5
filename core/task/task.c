#include "core/task/task.h"

#include "core/task/stack.h"

#include <assert.h>
#include <errno.h>
#include <malloc.h>
#include <signal.h>
#include <stdio.h>

enum {
    SPARE_TASKS = 32,       /* ended tasks kept with their stacks for the next spawn */
    RUNS_BEFORE_POLL = 256, /* so that tasks which wake each other cannot starve I/O */
    TRIM_EVERY_MS = 2000,
};

struct scheduler {
    uv_loop_t loop;
    uv_idle_t idle;   /* active while a task is ready, so that the loop does not block */
    uv_check_t check; /* runs what a poll made ready without a second poll */
    struct list ready;
    struct list spare;
    uint64_t trimmed_at;
};

struct task {
    struct scheduler *scheduler;
    struct stack *stack;
    uv_timer_t timer;
    task_function *function;
    void *argument;
    struct task_group *group;
    struct list_link in_group;
    struct list_link in_queue;   /* of ready tasks, spare tasks or a condition's waiters */
    struct condition *waits_for; /* NULL unless waiting */
    int wait_result;
    uint32_t shields;
    bool cancelled;
    bool has_ended;
};

struct task_group {
    struct scheduler *scheduler;
    struct list members;
    struct condition shrank;
    bool closing;
};

uv_loop_t *task_loop(const struct task *task)
{
    return &task->scheduler->loop;
}

static void free_task(uv_handle_t *timer)
{
    struct task *task = timer->data;
    stack_free(task->stack);
    free(task);
}

static void retire(struct task *task)
{
    list_remove(&task->group->members, &task->in_group);
    condition_signal(&task->group->shrank);
    if (task->scheduler->spare.count < SPARE_TASKS)
        list_append(&task->scheduler->spare, &task->in_queue);
    else
        uv_close((uv_handle_t *)&task->timer, free_task);
}

static void run_ready(struct scheduler *scheduler)
{
    for (size_t runs = 0; runs < RUNS_BEFORE_POLL && scheduler->ready.first; runs++) {
        struct task *task = CONTAINER_OF(list_shift(&scheduler->ready), struct task, in_queue);
        stack_enter(task->stack);
        if (task->has_ended)
            retire(task);
    }
    if (!scheduler->ready.first)
        uv_idle_stop(&scheduler->idle);
}

static void on_idle(uv_idle_t *idle)
{
    run_ready(CONTAINER_OF(idle, struct scheduler, idle));
}

/*
 * By itself glibc returns only the end of its heap, so a process would stay as large as its worst
 * moment. This rides on a turn of the loop, since a timer would wake an idle process.
 */
static void trim_heap(struct scheduler *scheduler)
{
    if (uv_now(&scheduler->loop) - scheduler->trimmed_at < TRIM_EVERY_MS)
        return;
    scheduler->trimmed_at = uv_now(&scheduler->loop);
    malloc_trim(0);
}

static void on_check(uv_check_t *check)
{
    struct scheduler *scheduler = CONTAINER_OF(check, struct scheduler, check);
    run_ready(scheduler);
    trim_heap(scheduler);
}

static void make_ready(struct task *task)
{
    list_append(&task->scheduler->ready, &task->in_queue);
    uv_idle_start(&task->scheduler->idle, on_idle);
}

static void end_wait(struct task *task, int result)
{
    list_remove(&task->waits_for->waiters, &task->in_queue);
    task->waits_for = NULL;
    task->wait_result = result;
    uv_timer_stop(&task->timer);
    make_ready(task);
}

static void on_deadline(uv_timer_t *timer)
{
    end_wait(timer->data, -ETIMEDOUT);
}

int condition_wait(struct task *task, struct condition *condition, int64_t deadline)
{
    if (task_is_cancelled(task))
        return -ECANCELED;
    if (deadline != CLOCK_NEVER) {
        uv_update_time(task_loop(task));
        const int64_t left = deadline - clock_ms();
        /* One more, since the loop's clock may lag ours by a fraction of a millisecond. */
        uv_timer_start(&task->timer, on_deadline, left > 0 ? (uint64_t)left + 1 : 0, 0);
    }
    task->waits_for = condition;
    list_append(&condition->waiters, &task->in_queue);
    stack_leave(task->stack);
    return task->wait_result;
}

void condition_signal(struct condition *condition)
{
    while (condition->waiters.first)
        end_wait(CONTAINER_OF(condition->waiters.first, struct task, in_queue), 0);
}

int task_sleep_until(struct task *task, int64_t deadline)
{
    struct condition never = {0};
    const int result = condition_wait(task, &never, deadline);
    return result == -ETIMEDOUT ? 0 : result;
}

int task_sleep(struct task *task, int64_t milliseconds)
{
    return task_sleep_until(task, clock_ms() + milliseconds);
}

int task_yield(struct task *task)
{
    return task_sleep_until(task, 0);
}

struct offload {
    uv_work_t request;
    void (*work)(void *argument);
    void *argument;
    struct condition done;
};

static void offload_work(uv_work_t *request)
{
    const struct offload *offload = CONTAINER_OF(request, struct offload, request);
    offload->work(offload->argument);
}

static void offload_done(uv_work_t *request, int status)
{
    (void)status;
    condition_signal(&CONTAINER_OF(request, struct offload, request)->done);
}

void task_offload(struct task *task, void (*work)(void *argument), void *argument)
{
    struct offload offload = {.work = work, .argument = argument};
    uv_queue_work(task_loop(task), &offload.request, offload_work, offload_done);
    task_shield(task);
    condition_wait(task, &offload.done, CLOCK_NEVER);
    task_unshield(task);
}

void task_cancel(struct task *task)
{
    task->cancelled = true;
    if (task->waits_for && task->shields == 0)
        end_wait(task, -ECANCELED);
}

bool task_is_cancelled(const struct task *task)
{
    return task->cancelled && task->shields == 0;
}

void task_shield(struct task *task)
{
    task->shields++;
}

void task_unshield(struct task *task)
{
    assert(task->shields > 0);
    task->shields--;
}

/* A stack serves one function after another. */
static void serve(void *argument)
{
    struct task *task = argument;
    for (;;) {
        task->function(task, task->argument);
        assert(task->shields == 0);
        task->has_ended = true;
        stack_leave(task->stack);
    }
}

static struct task *obtain_task(struct scheduler *scheduler)
{
    struct task *task = LIST_ITEM(list_shift(&scheduler->spare), struct task, in_queue);
    if (task)
        return task;
    task = MEM_NEW(struct task);
    task->scheduler = scheduler;
    task->stack = stack_new(serve, task);
    uv_timer_init(&scheduler->loop, &task->timer);
    task->timer.data = task;
    return task;
}

struct task_group *task_group_new(uv_loop_t *loop)
{
    struct task_group *group = MEM_NEW(struct task_group);
    group->scheduler = CONTAINER_OF(loop, struct scheduler, loop);
    return group;
}

struct task *task_group_spawn(struct task_group *group, task_function *function, void *argument)
{
    struct task *task = obtain_task(group->scheduler);
    task->function = function;
    task->has_ended = false;
    task->argument = argument;
    task->group = group;
    task->cancelled = group->closing;
    list_append(&group->members, &task->in_group);
    make_ready(task);
    return task;
}

size_t task_group_count(const struct task_group *group)
{
    return group->members.count;
}

void task_group_cancel(struct task_group *group)
{
    LIST_EACH (member, &group->members, struct task, in_group)
        task_cancel(member);
}

int task_group_wait(struct task *task, struct task_group *group, size_t count, int64_t deadline)
{
    int result = 0;
    while (result == 0 && group->members.count > count)
        result = condition_wait(task, &group->shrank, deadline);
    return result;
}

void task_group_close(struct task *task, struct task_group *group)
{
    if (!group)
        return;
    assert(task->group != group);
    group->closing = true;
    task_group_cancel(group);
    task_shield(task);
    task_group_wait(task, group, 0, CLOCK_NEVER);
    task_unshield(task);
    free(group);
}

struct first_task {
    int (*function)(struct task *task, void *argument);
    void *argument;
    int result;
};

static void run_first(struct task *task, void *argument)
{
    struct first_task *first = argument;
    first->result = first->function(task, first->argument);
    uv_stop(task_loop(task));
}

static void close_scheduler(struct scheduler *scheduler)
{
    LIST_EACH (task, &scheduler->spare, struct task, in_queue)
        uv_close((uv_handle_t *)&task->timer, free_task);
    uv_close((uv_handle_t *)&scheduler->idle, NULL);
    uv_close((uv_handle_t *)&scheduler->check, NULL);
    /* A library's close callbacks may close further handles, each needing a turn. */
    for (int turns = 0; turns < 16 && uv_loop_close(&scheduler->loop) < 0; turns++)
        uv_run(&scheduler->loop, UV_RUN_NOWAIT);
}

int task_main(int (*function)(struct task *task, void *argument), void *argument)
{
    struct scheduler scheduler = {0};
    const int status = uv_loop_init(&scheduler.loop);
    if (status < 0) {
        fprintf(stderr, "easel: cannot start an event loop: %s\n", uv_strerror(status));
        abort();
    }
    signal(SIGPIPE, SIG_IGN);
    mallopt(M_ARENA_MAX, 1); /* the end of a thread's own arena is never trimmed */
    scheduler.trimmed_at = uv_now(&scheduler.loop);
    uv_idle_init(&scheduler.loop, &scheduler.idle);
    uv_check_init(&scheduler.loop, &scheduler.check);
    uv_check_start(&scheduler.check, on_check);

    struct first_task first = {.function = function, .argument = argument};
    struct task_group group = {.scheduler = &scheduler};
    task_group_spawn(&group, run_first, &first);
    while (group.members.count > 0)
        uv_run(&scheduler.loop, UV_RUN_DEFAULT);
    close_scheduler(&scheduler);
    return first.result;
}
