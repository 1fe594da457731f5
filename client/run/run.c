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

void job_pass_signals(struct task *task, void *argument)
{
    struct job_signals *signals = argument;
    int number = 0;
    while (signals_wait(task, signals->caught, CLOCK_NEVER, &number) == 0) {
        if (!signals->send(task, signals->context, number) && !task_is_cancelled(task)) {
            signals->unsent = number;
            task_group_cancel(signals->receiving);
            return;
        }
    }
}

int64_t job_deadline(const struct job *job)
{
    return job->request->timeout_ms > 0 ? clock_ms() + job->request->timeout_ms : CLOCK_NEVER;
}

int job_write(struct task *task, struct job *job, struct job_stream *stream, const void *bytes,
              size_t length, int64_t deadline, struct error *error)
{
    struct buf safe = {0};
    if (stream->is_terminal)
        filter_feed(&stream->filter, bytes, length, &safe);
    const int result =
        stream->is_terminal
            ? io_write(task, stream->io, buf_text(&safe), safe.length, deadline, error)
            : io_write(task, stream->io, bytes, length, deadline, error);
    buf_free(&safe);
    if (result == -EPIPE)
        job->status = JOB_SIGNALLED + SIGPIPE;
    return result == -ETIMEDOUT ? RUN_TIMED_OUT : result;
}

static struct job_stream open_stream(struct task *task, int fd)
{
    return (struct job_stream){.io = io_borrow(task_loop(task), fd), .is_terminal = isatty(fd)};
}

static void close_stream(struct task *task, struct job_stream *stream)
{
    enum { TIMEOUT_MS = 1000 };
    struct buf last = {0};
    filter_finish(&stream->filter, &last);
    if (last.length > 0)
        io_write(task, stream->io, last.data, last.length, clock_ms() + TIMEOUT_MS, NULL);
    buf_free(&last);
    io_close(stream->io);
}

int run_command(struct task *task, struct sandbox *sandbox, const struct run_request *request,
                int *status, struct error *error)
{
    const struct access access = {ACCESS_WAKES, "easel exec"};
    static const int ours[] = {STDIN_FILENO, STDOUT_FILENO, STDERR_FILENO};
    const int *streams = request->streams ? request->streams : ours;
    struct job_stream output = open_stream(task, streams[STDOUT_FILENO]);
    struct job_stream errors = open_stream(task, streams[STDERR_FILENO]);
    struct job job = {
        .sandbox = sandbox,
        .access = &access,
        .request = request,
        .input = streams[STDIN_FILENO],
        .output = &output,
        .errors = &errors,
    };
    int result = job_run_on_link(task, &job, error);
    if (result == -ENOTSUP && provider_can(sandbox_provider(sandbox), PROVIDER_ENDPOINTS))
        result = job_run_on_stream(task, &job, error);
    close_stream(task, &output);
    close_stream(task, &errors);
    *status = job.status;
    if (result == RUN_TIMED_OUT)
        return error_set(error, result, "the command in %s ran out of time",
                         sandbox_title(sandbox));
    return result == -EPIPE ? 0 : result;
}
