#include "guest/exec/exec.h"

#include "core/base/file.h"
#include "core/base/map.h"
#include "core/base/pack.h"
#include "core/link/services.h"
#include "core/task/io.h"
#include "core/task/process.h"
#include "guest/exec/request.h"
#include "guest/processes.h"
#include "guest/work.h"

#include <fcntl.h>
#include <signal.h>
#include <unistd.h>

enum {
    READ_SIZE = 64 * 1024,
    LOOK_EVERY_MS = 250,
    NOTICING_MS = WIRE_SILENCE_MS + 3000, /* until the client counts a lost pipe as an outage */
    LAST_OUTPUT_MS = 500,                 /* for what a killed command had already written */
    STATUS_CANNOT_RUN = 126,
    STATUS_NOT_FOUND = 127,
};

struct output {
    struct channel *channel;
    struct io *pipe;
    enum exec_message kind;
};

struct job {
    struct channel *channel;
    struct process *process;
    struct io *input;
    struct output outputs[2];
    int64_t outage_limit_ms;
    int status;
};

static void pass_input(struct task *task, void *argument)
{
    struct job *job = argument;
    struct buf bytes = {0};
    while (channel_receive(task, job->channel, &bytes, CLOCK_NEVER, NULL) == 0 &&
           io_write(task, job->input, bytes.data, bytes.length, CLOCK_NEVER, NULL) == 0)
        continue;
    buf_free(&bytes);
    /* Input that was cut short must not look complete to the command, which is about to be killed.
     */
    if (!channel_has_ended(job->channel) && !task_is_cancelled(task)) {
        io_close(job->input);
        job->input = NULL;
    }
}

static void pass_output(struct task *task, void *argument)
{
    const struct output *output = argument;
    struct buf message = {0};
    buf_append_byte(&message, (uint8_t)output->kind);
    while (io_read(task, output->pipe, &message, READ_SIZE, CLOCK_NEVER, NULL) == 0 &&
           channel_send(task, output->channel, message.data, message.length, CLOCK_NEVER, NULL) ==
               0)
        buf_truncate(&message, 1);
    buf_free(&message);
}

static void await_exit(struct task *task, void *argument)
{
    struct job *job = argument;
    process_wait(task, job->process, CLOCK_NEVER, &job->status);
}

static void post_kind(struct channel *channel, enum exec_message kind, int status)
{
    const uint8_t message[] = {(uint8_t)kind, (uint8_t)status};
    channel_post(channel, message, kind == EXEC_EXITED ? 2 : 1);
}

/*
 * A command that somebody waits for is work, however quiet it is. An outage is counted in looks,
 * because the clock runs on while the sandbox is frozen.
 */
static int await_end(struct task *task, struct guest *guest, const struct job *job,
                     struct task_group *ending, int64_t deadline)
{
    for (int64_t outage_ms = 0;;) {
        work_note(guest->work);
        const int64_t look_at = clock_ms() + LOOK_EVERY_MS;
        const int result = task_group_wait(task, ending, 0, SMALLER(deadline, look_at));
        outage_ms = guest->has_pipe ? 0 : outage_ms + LOOK_EVERY_MS;
        if (channel_has_ended(job->channel))
            return -EPIPE;
        if (result == -ETIMEDOUT && outage_ms > job->outage_limit_ms + NOTICING_MS)
            return -ECONNRESET;
        if (result != -ETIMEDOUT || clock_ms() >= deadline)
            return result;
    }
}

static void supervise(struct task *task, struct guest *guest, struct job *job, int64_t timeout_ms)
{
    struct task_group *feeding = task_group_new(task_loop(task));
    struct task_group *ending = task_group_new(task_loop(task));
    task_group_spawn(feeding, pass_input, job);
    task_group_spawn(ending, pass_output, &job->outputs[0]);
    task_group_spawn(ending, pass_output, &job->outputs[1]);
    task_group_spawn(ending, await_exit, job);

    const int64_t deadline = timeout_ms > 0 ? clock_ms() + timeout_ms : CLOCK_NEVER;
    const int result = await_end(task, guest, job, ending, deadline);
    if (result < 0) {
        processes_kill_session(process_id(job->process));
        task_group_wait(task, ending, 0, clock_ms() + LAST_OUTPUT_MS);
    }
    task_group_close(task, ending);
    task_group_close(task, feeding);
    if (result == 0 || result == -ETIMEDOUT)
        post_kind(job->channel, result == 0 ? EXEC_EXITED : EXEC_TIMED_OUT, job->status);
}

/* Gives the command one end of a new pipe as its stream `number`, and returns the other. */
static struct io *join_stream(uv_loop_t *loop, struct process_options *options, int number)
{
    int ends[2];
    if (pipe2(ends, O_CLOEXEC) < 0)
        return NULL;
    options->streams[number] = ends[number != STDIN_FILENO];
    return io_adopt(loop, ends[number == STDIN_FILENO]);
}

static int start(uv_loop_t *loop, struct job *job, const struct exec_request *request,
                 struct error *error)
{
    struct process_options options = {
        .argv = request->arguments.items,
        .environment = request->environment.items,
        .directory = request->directory,
        .streams = {-1, -1, -1},
        .own_session = true,
    };
    job->input = join_stream(loop, &options, STDIN_FILENO);
    job->outputs[0].pipe = join_stream(loop, &options, STDOUT_FILENO);
    job->outputs[1].pipe = join_stream(loop, &options, STDERR_FILENO);
    const int result = job->input && job->outputs[0].pipe && job->outputs[1].pipe
                           ? process_start(loop, &options, &job->process, error)
                           : error_errno(error, "cannot make a pipe");
    for (size_t i = 0; i < COUNT_OF(options.streams); i++)
        file_close(&options.streams[i]);
    return result;
}

/* As a shell would: a line on the standard error, and 126 or 127. */
static void report_unstartable(struct channel *channel, const struct error *failure)
{
    struct buf message = {0};
    buf_append_byte(&message, EXEC_STDERR);
    buf_printf(&message, "easel: %s\n", failure->text);
    channel_post(channel, message.data, message.length);
    buf_free(&message);
    post_kind(channel, EXEC_EXITED,
              failure->code == -ENOENT ? STATUS_NOT_FOUND : STATUS_CANNOT_RUN);
}

static void run(struct task *task, struct guest *guest, struct channel *channel,
                const struct exec_request *request)
{
    struct job job = {
        .channel = channel,
        .outage_limit_ms = request->outage_limit_ms,
        .outputs = {{channel, NULL, EXEC_STDOUT}, {channel, NULL, EXEC_STDERR}},
    };
    struct error failure = {0};
    if (start(task_loop(task), &job, request, &failure) == 0) {
        map_put(guest->jobs, &request->job, sizeof request->job, job.process);
        post_kind(channel, EXEC_STARTED, 0);
        supervise(task, guest, &job, request->timeout_ms);
        map_remove(guest->jobs, &request->job, sizeof request->job);
    } else {
        report_unstartable(channel, &failure);
    }
    process_close(task, job.process);
    io_close(job.input);
    io_close(job.outputs[0].pipe);
    io_close(job.outputs[1].pipe);
}

int exec_serve(struct task *task, struct guest *guest, struct channel *channel,
               const struct buf *opening, struct error *error)
{
    struct exec_request request;
    const int result = exec_request_parse(opening, guest->root, &request, error);
    if (result == 0)
        run(task, guest, channel, &request);
    exec_request_free(&request);
    return result;
}

int exec_serve_signal(struct task *task, struct guest *guest, struct channel *channel,
                      const struct buf *opening, struct error *error)
{
    (void)task;
    (void)channel;
    struct unpack in = unpack_start(opening->data, opening->length);
    const uint64_t job = unpack_number(&in);
    const int number = (int)unpack_at_most(&in, NSIG - 1);
    const struct process *process = map_get(guest->jobs, &job, sizeof job);
    if (!unpack_done(&in) || !process)
        return error_set(error, ESRCH, "that command is not running");
    kill(-process_id(process), number);
    return 0;
}
