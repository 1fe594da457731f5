/* Checks inside tasks use assert: cmocka's long jump cannot leave a task's stack. */
#include "tests/unit/unit.h"

#include "core/task/io.h"
#include "core/task/process.h"
#include "core/task/signals.h"

#include <assert.h>
#include <fcntl.h>
#include <signal.h>
#include <string.h>
#include <sys/mman.h>
#include <unistd.h>

enum { MANY = 100, STREAM_SIZE = 1 << 20 };

static void wait_until_cancelled(struct task *task, void *argument)
{
    struct condition never = {0};
    const int first = condition_wait(task, &never, CLOCK_NEVER);
    const int second = task_sleep(task, 1);
    task_shield(task);
    const int shielded = task_sleep(task, 1);
    task_unshield(task);
    *(int *)argument += first == -ECANCELED && second == -ECANCELED && shielded == 0;
}

static int cancel_many(struct task *task, void *argument)
{
    struct task_group *group = task_group_new(task_loop(task));
    for (int i = 0; i < MANY; i++)
        task_group_spawn(group, wait_until_cancelled, argument);
    const int64_t deadline = clock_ms() + 5;
    const int result = task_group_wait(task, group, 0, deadline);
    assert(clock_ms() >= deadline);
    task_group_close(task, group);
    return result;
}

static void closing_a_group_unwinds_its_tasks(void **state)
{
    int unwound = 0;
    assert_int_equal(task_main(cancel_many, &unwound), -ETIMEDOUT);
    assert_int_equal(unwound, MANY);
}

static void write_stream(struct task *task, void *argument)
{
    char *bytes = mem_alloc(STREAM_SIZE, 1);
    io_write(task, argument, bytes, STREAM_SIZE, CLOCK_NEVER, NULL);
    io_close(argument);
    free(bytes);
}

static int read_stream(struct task *task, void *argument)
{
    const int *ends = argument;
    struct io *reader = io_borrow(task_loop(task), ends[0]);
    struct task_group *group = task_group_new(task_loop(task));
    task_group_spawn(group, write_stream, io_borrow(task_loop(task), ends[1]));
    close(ends[1]);
    struct buf got = {0};
    int result = 0;
    while (result == 0)
        result = io_read(task, reader, &got, 5000, CLOCK_NEVER, NULL);
    result = result == -ENODATA ? (int)got.length : result;
    task_group_close(task, group);
    io_close(reader);
    buf_free(&got);
    return result;
}

static void a_borrowed_pipe_carries_more_than_it_holds_and_keeps_its_flags(void **state)
{
    int ends[2];
    assert_int_equal(pipe(ends), 0);
    assert_int_equal(task_main(read_stream, ends), STREAM_SIZE);
    assert_false(fcntl(ends[0], F_GETFL) & O_NONBLOCK);
}

static int run_two_programs(struct task *task, void *argument)
{
    struct process_output late;
    char *slow[] = {"sleep", "100", NULL};
    const int result = process_run(task, slow, clock_ms() + 20, &late, NULL);
    process_output_free(&late);
    char *quick[] = {"sh", "-c", "printf out; printf err >&2; exit 7", NULL};
    return process_run(task, quick, CLOCK_NEVER, argument, NULL) == 0 ? result : 0;
}

static void programs_are_captured_and_ended_at_their_deadline(void **state)
{
    struct process_output output = {0};
    assert_int_equal(task_main(run_two_programs, &output), -ETIMEDOUT);
    assert_int_equal(output.status, 7);
    assert_string_equal(buf_text(&output.out), "out");
    assert_string_equal(buf_text(&output.errors), "err");
    process_output_free(&output);
}

static void send_signal(void *argument)
{
    kill(getpid(), SIGUSR2);
}

static int catch_signal(struct task *task, void *argument)
{
    struct signals *signals = signals_open(task_loop(task), (const int[]){SIGUSR1, SIGUSR2, 0});
    int number = 0;
    task_offload(task, send_signal, NULL);
    signals_wait(task, signals, CLOCK_NEVER, &number);
    signals_close(signals);
    return number;
}

static void a_signal_from_the_thread_pool_reaches_a_task(void **state)
{
    assert_int_equal(task_main(catch_signal, NULL), SIGUSR2);
}

/* glibc's own allocator, which the sanitizer's otherwise replaces. */
void *__libc_malloc(size_t size); /* NOLINT */
void __libc_free(void *block);    /* NOLINT */

static bool is_resident(uintptr_t address)
{
    const uintptr_t page = (uintptr_t)getpagesize();
    unsigned char resident = 0;
    return mincore((void *)(address / page * page), page, &resident) == 0 && (resident & 1);
}

static int free_below_a_block_in_use(struct task *task, void *argument)
{
    const size_t size = 100000;
    char *hole = memset(__libc_malloc(size), 1, size);
    void *in_use = __libc_malloc(size);
    const uintptr_t middle = (uintptr_t)hole + size / 2;
    __libc_free(hole);
    assert(is_resident(middle));
    const int64_t deadline = clock_ms() + 20000;
    while (is_resident(middle) && clock_ms() < deadline)
        task_sleep(task, 50);
    const bool is_kept = is_resident(middle);
    __libc_free(in_use);
    return is_kept;
}

static void freed_memory_goes_back_to_the_system(void **state)
{
    assert_false(task_main(free_below_a_block_in_use, NULL));
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(closing_a_group_unwinds_its_tasks),
        cmocka_unit_test(a_borrowed_pipe_carries_more_than_it_holds_and_keeps_its_flags),
        cmocka_unit_test(programs_are_captured_and_ended_at_their_deadline),
        cmocka_unit_test(a_signal_from_the_thread_pool_reaches_a_task),
        cmocka_unit_test(freed_memory_goes_back_to_the_system),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
