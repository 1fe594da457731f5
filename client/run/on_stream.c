/* A command on the service's exec stream, without the guest. It gets no input. */
#include "client/link/watcher.h"
#include "client/run/job.h"
#include "client/run/wrapper.h"
#include "client/sandbox/exec_stream.h"
#include "client/sandbox/facts.h"
#include "client/sandbox/hold.h"
#include "client/sandbox/shell.h"
#include "core/base/random.h"
#include "core/base/text.h"

#include <signal.h>
#include <string.h>
#include <sys/ioctl.h>
#include <unistd.h>

enum {
    AFTER_EXIT_MS = 1000, /* output may trail the exit status, until the socket closes */
    STARTS_MAX = 3,
    PREAMBLE_MAX = 64 * 1024,
    SIGNAL_MS = 3000,
};

struct streamed {
    struct job *job;
    struct exec_stream *stream;
    char mark[17];
    bool awaits_mark;
    struct buf preamble; /* standard error up to the wrapper's line */
    int64_t group;       /* 0 while it is not known */
    bool has_exited;
    struct job_signals signals;
    struct task_group *receiving;
    int result;
    struct error error;
};

struct delivery {
    const struct streamed *streamed;
    int signal;
    bool is_done;
};

static void deliver(struct task *task, void *argument)
{
    struct delivery *delivery = argument;
    const struct access quietly = {.intent = ACCESS_QUIET};
    char *script = wrapper_signal_script(delivery->streamed->group, delivery->signal);
    const struct shell_call call = {.script = script, .repeatable = delivery->signal == SIGKILL};
    struct shell_result result = {0};
    delivery->is_done =
        shell_run(task, delivery->streamed->job->sandbox, &quietly, &call, &result, NULL) == 0;
    shell_result_free(&result);
    free(script);
}

static bool send_signal(struct task *task, void *context, int signal)
{
    const struct streamed *streamed = context;
    if (streamed->group == 0)
        return false;
    struct delivery delivery = {.streamed = streamed, .signal = signal};
    struct task_group *sending = task_group_new(task_loop(task));
    task_group_spawn(sending, deliver, &delivery);
    task_group_wait(task, sending, 0, clock_ms() + SIGNAL_MS);
    task_group_close(task, sending);
    return delivery.is_done;
}

static void keep_awake(struct task *task, void *sandbox)
{
    hold_learn_interval(task, sandbox);
    while (task_sleep(task, watcher_period_ms(sandbox)) == 0)
        watcher_keep_awake(task, sandbox);
}

/* Takes the wrapper's line out of the preamble, once it is whole. */
static int find_mark(struct streamed *streamed, struct error *error)
{
    struct buf *preamble = &streamed->preamble;
    const char *text = buf_text(preamble);
    const char *mark = strstr(text, streamed->mark);
    const char *end = mark ? strchr(mark, '\n') : NULL;
    const char *title = sandbox_title(streamed->job->sandbox);
    if (!end)
        return preamble->length < PREAMBLE_MAX
                   ? 0
                   : error_set(error, EPROTO, "the shell of %s makes no sense", title);
    const char *word = mark + strlen(streamed->mark) + 1;
    if (text_starts_with(word, WRAPPER_NO_DIRECTORY))
        return error_set(error, ENOENT, "%s: cannot enter %s/%s", title,
                         sandbox_settings(streamed->job->sandbox)->root,
                         streamed->job->request->directory);
    const int64_t group = strtoll(word, NULL, 10);
    streamed->group = group > 1 ? group : 0;
    streamed->awaits_mark = false;
    buf_consume(preamble, (size_t)(end + 1 - text));
    return 0;
}

static int take_event(struct task *task, struct streamed *streamed, const struct exec_event *event,
                      int64_t deadline, struct error *error)
{
    struct job *job = streamed->job;
    if (event->kind == EXEC_EXIT) {
        streamed->has_exited = true;
        job->status = event->status;
        return 0;
    }
    if (event->kind == EXEC_OUTPUT || !streamed->awaits_mark)
        return job_write(task, job, event->kind == EXEC_OUTPUT ? job->output : job->errors,
                         event->bytes, event->length, deadline, error);
    struct buf *preamble = &streamed->preamble;
    buf_append(preamble, event->bytes, event->length);
    const int result = find_mark(streamed, error);
    if (result < 0 || streamed->awaits_mark)
        return result;
    return job_write(task, job, job->errors, preamble->data, preamble->length, deadline, error);
}

static int judge_end(struct streamed *streamed, int code, struct error *error)
{
    const char *title = sandbox_title(streamed->job->sandbox);
    if (streamed->has_exited && streamed->awaits_mark)
        return error_set(error, EIO, "%s could not start the command: %.300s", title,
                         text_trim(buf_text(&streamed->preamble)));
    if (streamed->has_exited)
        return 0;
    if (code == -ETIMEDOUT)
        return RUN_TIMED_OUT;
    if (code == SANDBOX_IS_ASLEEP)
        return code;
    return error_prefix(error, -ECONNRESET,
                        "the command's outcome is unknown, and it is not run again");
}

static int receive_all(struct task *task, struct streamed *streamed, struct error *error)
{
    const int64_t deadline = job_deadline(streamed->job);
    for (;;) {
        const int64_t until = streamed->has_exited ? clock_ms() + AFTER_EXIT_MS : deadline;
        struct exec_event event;
        int result = clock_ms() > deadline
                         ? -ETIMEDOUT
                         : exec_stream_next(task, streamed->stream, until, &event, error);
        if (result < 0)
            return judge_end(streamed, result, error);
        result = take_event(task, streamed, &event, deadline, error);
        if (result < 0)
            return result;
    }
}

static void receive_output(struct task *task, void *argument)
{
    struct streamed *streamed = argument;
    streamed->result = receive_all(task, streamed, &streamed->error);
    if (!streamed->has_exited && streamed->signals.unsent == 0)
        send_signal(task, streamed, SIGKILL);
}

static int open_stream(struct task *task, struct streamed *streamed, struct error *error)
{
    const struct job *job = streamed->job;
    const struct facts *facts = NULL;
    int result = facts_get(task, job->sandbox, job->access, &facts, error);
    if (result < 0)
        return result;
    char *directory = sandbox_path(job->sandbox, job->request->directory);
    struct strings wrapped = {0};
    struct exec_start start = {
        .argv = job->request->arguments->items,
        .environment = job->request->variables->items,
        .directory = directory,
    };
    if (facts->has_shell) {
        random_hex(streamed->mark, sizeof streamed->mark);
        streamed->awaits_mark = true;
        wrapper_arguments(job->request, directory, streamed->mark, &wrapped);
        start = (struct exec_start){.argv = wrapped.items};
    }
    result = exec_stream_open(task, job->sandbox, job->access, &start, &streamed->stream, error);
    strings_free(&wrapped);
    free(directory);
    return result;
}

static void warn_of_unread_input(const struct job *job)
{
    int waiting = 0;
    if (!isatty(job->input) && ioctl(job->input, FIONREAD, &waiting) == 0 && waiting > 0)
        client_notice(sandbox_client(job->sandbox),
                      "without the guest a command in %s gets no input; send a file with easel cp",
                      sandbox_title(job->sandbox));
}

static int run_once(struct task *task, struct job *job, struct error *error)
{
    struct streamed streamed = {.job = job};
    const int result = open_stream(task, &streamed, error);
    if (result < 0)
        return result;
    streamed.receiving = task_group_new(task_loop(task));
    streamed.signals = (struct job_signals){
        .caught = job_catch_signals(task_loop(task)),
        .send = send_signal,
        .context = &streamed,
        .receiving = streamed.receiving,
    };
    struct task_group *beside = task_group_new(task_loop(task));
    task_group_spawn(streamed.receiving, receive_output, &streamed);
    task_group_spawn(beside, job_pass_signals, &streamed.signals);
    task_group_spawn(beside, keep_awake, job->sandbox);

    task_group_wait(task, streamed.receiving, 0, CLOCK_NEVER);

    task_group_close(task, beside);
    task_group_close(task, streamed.receiving);
    signals_close(streamed.signals.caught);
    exec_stream_close(streamed.stream);
    buf_free(&streamed.preamble);
    if (streamed.signals.unsent != 0) {
        job->status = JOB_SIGNALLED + streamed.signals.unsent;
        return -EPIPE;
    }
    return streamed.result < 0 ? error_set(error, streamed.result, "%s", streamed.error.text) : 0;
}

/* A start that the service refused, because the sandbox had just stopped, ran nothing. */
int job_run_on_stream(struct task *task, struct job *job, struct error *error)
{
    warn_of_unread_input(job);
    int result = SANDBOX_IS_ASLEEP;
    for (int starts = 0; result == SANDBOX_IS_ASLEEP && starts < STARTS_MAX; starts++)
        result = run_once(task, job, error);
    return result;
}
