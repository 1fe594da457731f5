/* A command run by the guest. It comes through a reconnect unharmed. */
#include "client/link/link.h"
#include "client/run/job.h"
#include "core/base/pack.h"
#include "core/base/random.h"
#include "core/link/services.h"

enum {
    READ_SIZE = 64 * 1024,
    VERDICT_MS = 3000, /* after the deadline, for the guest to say that it has killed the command */
};

struct linked {
    struct job *job;
    struct link *link;
    struct channel *channel;
    uint64_t number;
    struct job_signals signals;
    struct task_group *receiving;
    bool has_started;
    struct condition started;
    int result;
    struct error error;
    struct error input_failure;
};

static int open_channel(struct task *task, struct linked *linked, struct error *error)
{
    const struct run_request *request = linked->job->request;
    struct buf opening = {0};
    pack_number(&opening, linked->number);
    pack_number(&opening, (uint64_t)request->timeout_ms);
    pack_number(&opening, (uint64_t)sandbox_settings(linked->job->sandbox)->timeout_ms);
    pack_text(&opening, request->directory);
    pack_strings(&opening, request->arguments);
    pack_strings(&opening, request->variables);
    const int result = link_open(task, linked->link, linked->job->access, SERVICE_EXEC, WIRE_BULK,
                                 &opening, &linked->channel, error);
    buf_free(&opening);
    return result;
}

static void send_input(struct task *task, void *argument)
{
    struct linked *linked = argument;
    struct io *input = io_borrow(task_loop(task), linked->job->input);
    struct buf bytes = {0};
    struct error error;
    int result = 0;
    while ((result = io_read(task, input, &bytes, READ_SIZE, CLOCK_NEVER, &error)) == 0 &&
           channel_send(task, linked->channel, bytes.data, bytes.length, CLOCK_NEVER, NULL) == 0)
        buf_truncate(&bytes, 0);
    if (result == -ENODATA || result == -EBADF) {
        channel_finish(linked->channel);
    } else if (result < 0 && result != -ECANCELED) {
        error_format(&linked->input_failure, EIO, "standard input: %s", error.text);
        task_group_cancel(linked->receiving);
    }
    buf_free(&bytes);
    io_close(input);
}

/* If this fails we leave, and the guest kills the command when it gives up on us. */
static bool send_signal(struct task *task, void *context, int number)
{
    struct linked *linked = context;
    const int64_t deadline = clock_ms() + VERDICT_MS;
    while (!linked->has_started && condition_wait(task, &linked->started, deadline) == 0)
        continue;
    const struct access quietly = {.intent = ACCESS_QUIET};
    struct buf opening = {0};
    pack_number(&opening, linked->number);
    pack_number(&opening, (uint64_t)number);
    struct channel *channel = NULL;
    const bool is_sent =
        linked->has_started && link_open(task, linked->link, &quietly, SERVICE_SIGNAL,
                                         WIRE_INTERACTIVE, &opening, &channel, NULL) == 0;
    channel_close(channel);
    buf_free(&opening);
    return is_sent;
}

/* Returns 1 for the last message. */
static int take_message(struct task *task, struct linked *linked, const struct buf *message,
                        int64_t deadline, struct error *error)
{
    struct job *job = linked->job;
    const int kind = message->length > 0 ? message->data[0] : -1;
    if (kind == EXEC_STDOUT || kind == EXEC_STDERR)
        return job_write(task, job, kind == EXEC_STDOUT ? job->output : job->errors,
                         message->data + 1, message->length - 1, deadline, error);
    if (kind == EXEC_STARTED) {
        linked->has_started = true;
        condition_signal(&linked->started);
        return 0;
    }
    if (kind == EXEC_EXITED && message->length == 2) {
        job->status = message->data[1];
        return 1;
    }
    return kind == EXEC_TIMED_OUT ? RUN_TIMED_OUT
                                  : error_set(error, EPROTO, "the guest of %s makes no sense",
                                              sandbox_title(job->sandbox));
}

static int explain(const struct linked *linked, int code, struct error *error)
{
    const char *title = sandbox_title(linked->job->sandbox);
    if (code == -ETIMEDOUT)
        return RUN_TIMED_OUT;
    if (code == -ECONNRESET || code == -EPIPE || sandbox_is_trouble(code))
        return error_prefix(error, -ECONNRESET,
                            "the command's outcome in %s is unknown, and it is not run again",
                            title);
    return error_prefix(error, -EIO, "%s", title);
}

static void receive_output(struct task *task, void *argument)
{
    struct linked *linked = argument;
    const int64_t time_up = job_deadline(linked->job);
    const int64_t deadline = time_up == CLOCK_NEVER ? time_up : time_up + VERDICT_MS;
    struct buf message = {0};
    int result = 0;
    while (result == 0) {
        result = channel_receive(task, linked->channel, &message, deadline, &linked->error);
        if (result < 0)
            result = explain(linked, result, &linked->error);
        else if (clock_ms() > deadline)
            result = RUN_TIMED_OUT;
        else
            result = take_message(task, linked, &message, deadline, &linked->error);
    }
    linked->result = SMALLER(result, 0);
    buf_free(&message);
}

int job_run_on_link(struct task *task, struct job *job, struct error *error)
{
    struct linked linked = {.job = job, .link = link_of(job->sandbox), .number = random_u64()};
    const int result = open_channel(task, &linked, error);
    if (result < 0)
        return result;
    channel_set_outage_limit(linked.channel, sandbox_settings(job->sandbox)->timeout_ms);
    linked.receiving = task_group_new(task_loop(task));
    linked.signals = (struct job_signals){
        .caught = job_catch_signals(task_loop(task)),
        .send = send_signal,
        .context = &linked,
        .receiving = linked.receiving,
    };
    struct task_group *sending = task_group_new(task_loop(task));
    task_group_spawn(linked.receiving, receive_output, &linked);
    task_group_spawn(sending, send_input, &linked);
    task_group_spawn(sending, job_pass_signals, &linked.signals);

    task_group_wait(task, linked.receiving, 0, CLOCK_NEVER);

    task_group_close(task, sending);
    task_group_close(task, linked.receiving);
    signals_close(linked.signals.caught);
    channel_close(linked.channel);
    if (linked.result == -EPIPE || linked.signals.unsent != 0 || linked.input_failure.code != 0)
        link_confirm_goodbye(link_of(job->sandbox));
    if (linked.signals.unsent != 0) {
        job->status = JOB_SIGNALLED + linked.signals.unsent;
        return -EPIPE;
    }
    if (linked.input_failure.code != 0)
        return error_from(error, &linked.input_failure);
    return linked.result < 0 ? error_set(error, linked.result, "%s", linked.error.text) : 0;
}
