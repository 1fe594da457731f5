#include "client/run/job.h"

#include <signal.h>
#include <unistd.h>

struct signals *job_catch_signals(uv_loop_t *loop)
{
    static const int passed[] = {SIGINT, SIGTERM, SIGQUIT, SIGHUP, SIGUSR1, SIGUSR2};
    int numbers[COUNT_OF(passed) + 1] = {0};
    size_t count = 0;
    for (size_t i = 0; i < COUNT_OF(passed); i++) {
        struct sigaction action;
        const bool is_under_nohup = passed[i] == SIGHUP && sigaction(SIGHUP, NULL, &action) == 0 &&
                                    action.sa_handler == SIG_IGN;
        if (!is_under_nohup)
            numbers[count++] = passed[i];
    }
    return signals_open(loop, numbers);
}

int64_t job_deadline(const struct job *job)
{
    return job->request->timeout_ms > 0 ? clock_ms() + job->request->timeout_ms : CLOCK_NEVER;
}

int job_write(struct task *task, struct job *job, struct io *stream, const void *bytes,
              size_t length, int64_t deadline, struct error *error)
{
    const int result = io_write(task, stream, bytes, length, deadline, error);
    if (result == -EPIPE)
        job->status = JOB_SIGNALLED + SIGPIPE;
    return result == -ETIMEDOUT ? RUN_TIMED_OUT : result;
}

int run_command(struct task *task, struct sandbox *sandbox, const struct run_request *request,
                int *status, struct error *error)
{
    const struct access access = {ACCESS_WAKES, "easel exec"};
    static const int ours[] = {STDIN_FILENO, STDOUT_FILENO, STDERR_FILENO};
    const int *streams = request->streams ? request->streams : ours;
    struct job job = {
        .sandbox = sandbox,
        .access = &access,
        .request = request,
        .input = streams[STDIN_FILENO],
        .output = io_borrow(task_loop(task), streams[STDOUT_FILENO]),
        .errors = io_borrow(task_loop(task), streams[STDERR_FILENO]),
    };
    int result = job_run_on_link(task, &job, error);
    if (result == -ENOTSUP && provider_can(sandbox_provider(sandbox), PROVIDER_ENDPOINTS))
        result = job_run_on_stream(task, &job, error);
    io_close(job.output);
    io_close(job.errors);
    *status = job.status;
    if (result == RUN_TIMED_OUT)
        return error_set(error, result, "the command in %s ran out of time",
                         sandbox_title(sandbox));
    return result == -EPIPE ? 0 : result;
}
