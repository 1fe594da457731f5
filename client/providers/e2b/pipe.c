/*
 * Calls that carry input are not ordered, so one is in flight at a time, with all that has queued.
 * A key then waits for the call before it, so a stream takes their place where one gets through.
 */
#include "client/providers/e2b/pipe.h"

#include "client/link/dial.h"

#include <inttypes.h>

enum {
    PIECE = 512 * 1024,
    COMPLAINT_LIMIT = 1024,
    FLUSH_MS = 1000,
    TRIAL_AFTER_MS = 500, /* a short command is spared it */
    TRIAL_MS = 5000,
};

/* What this process knows of a stream of input to a provider. */
enum streaming { STREAMING_UNTRIED, STREAMING_ON_TRIAL, STREAMING_WORKS, STREAMING_FAILS };

struct envd_pipe {
    struct byte_pipe pipe;
    struct sandbox *sandbox;
    struct envd *process;
    struct task_group *tasks;
    bool is_streaming;
    struct buf queued;
    struct condition moved;
    struct error failure; /* of sending */
    bool is_broken;       /* reading has failed */
    struct buf complaint; /* the end of its standard error */
};

static enum streaming *streaming_of(const struct envd_pipe *own)
{
    static const struct provider_part kind = {.size = sizeof(enum streaming)};
    return provider_part(sandbox_provider(own->sandbox), &kind);
}

/*
 * The trial has a process of its own, since input that is held back would arrive out of order. That
 * ends by itself if the connection is lost meanwhile.
 */
static enum streaming try_streaming(struct task *task, struct envd_pipe *own)
{
    static const char trial_line[] =
        "(sleep 6; kill $$) </dev/null >/dev/null 2>&1 & read -r line && kill $!";
    const struct access quietly = {.intent = ACCESS_QUIET};
    const struct envd_start start = {.line = trial_line, .takes_input = true};
    struct envd *reader = NULL;
    if (envd_start(task, own->sandbox, &quietly, &start, &reader, NULL) < 0)
        return STREAMING_UNTRIED;
    envd_stream_input(reader);
    const int64_t deadline = clock_ms() + TRIAL_MS;
    struct event event = {0};
    struct buf output = {0};
    int result = envd_send(task, reader, "\n", 1, NULL);
    while (result == 0 && event.kind != EVENT_END && output.length == 0 && clock_ms() < deadline)
        result = envd_next(task, reader, deadline, &event, &output, NULL);
    buf_free(&output);
    envd_close(task, reader, !own->is_broken && sandbox_state(own->sandbox) == SANDBOX_RUNNING);
    if (result == -ECANCELED)
        return STREAMING_UNTRIED;
    return event.kind == EVENT_END && event.number == 0 ? STREAMING_WORKS : STREAMING_FAILS;
}

static void hold_trial(struct task *task, void *argument)
{
    struct envd_pipe *own = argument;
    enum streaming *streaming = streaming_of(own);
    if (task_sleep(task, TRIAL_AFTER_MS) < 0 || *streaming != STREAMING_UNTRIED)
        return;
    *streaming = STREAMING_ON_TRIAL;
    *streaming = try_streaming(task, own);
}

/* Input has been lost, so the pipe is of no more use in either direction. */
static void fail(struct envd_pipe *own, const struct error *error)
{
    own->failure = *error;
    envd_abandon(own->process);
    condition_signal(&own->moved);
}

static void mind_stream(struct task *task, void *argument)
{
    struct envd_pipe *own = argument;
    envd_await_stream_end(task, own->process);
    struct error error;
    error_format(&error, ECONNRESET, "the stream of input to envd has ended");
    fail(own, &error);
}

static void start_streaming(struct envd_pipe *own)
{
    own->is_streaming = true;
    envd_stream_input(own->process);
    task_group_spawn(own->tasks, mind_stream, own);
}

static void send_queued(struct task *task, void *argument)
{
    struct envd_pipe *own = argument;
    while (own->failure.code == 0) {
        if (own->queued.length == 0) {
            if (condition_wait(task, &own->moved, CLOCK_NEVER) < 0)
                return;
            continue;
        }
        const size_t length = SMALLER(own->queued.length, PIECE);
        if (!own->is_streaming && *streaming_of(own) == STREAMING_WORKS)
            start_streaming(own);
        struct error error;
        if (envd_send(task, own->process, own->queued.data, length, &error) < 0)
            fail(own, &error);
        buf_consume(&own->queued, length);
        condition_signal(&own->moved);
    }
}

static int await_backlog(struct task *task, struct envd_pipe *own, size_t most, int64_t deadline,
                         struct error *error)
{
    while (own->failure.code == 0 && own->queued.length > most) {
        const int result = condition_wait(task, &own->moved, deadline);
        if (result < 0)
            return error_set(error, result, "envd takes no input");
    }
    return own->failure.code < 0 ? error_from(error, &own->failure) : 0;
}

static int write_input(struct task *task, struct byte_pipe *pipe, const void *bytes, size_t length,
                       int64_t deadline, struct error *error)
{
    struct envd_pipe *own = CONTAINER_OF(pipe, struct envd_pipe, pipe);
    buf_append(&own->queued, bytes, length);
    condition_signal(&own->moved);
    return await_backlog(task, own, (size_t)2 * PIECE, deadline, error);
}

static void keep_complaint(struct envd_pipe *own, struct buf *out, size_t from)
{
    buf_append(&own->complaint, out->data + from, out->length - from);
    buf_consume(&own->complaint,
                own->complaint.length - SMALLER(own->complaint.length, COMPLAINT_LIMIT));
    buf_truncate(out, from);
}

static int read_output(struct task *task, struct byte_pipe *pipe, struct buf *out, int64_t deadline,
                       struct error *error)
{
    struct envd_pipe *own = CONTAINER_OF(pipe, struct envd_pipe, pipe);
    const size_t before = out->length;
    int result = 0;
    while (result == 0 && out->length == before) {
        struct event event;
        result = envd_next(task, own->process, deadline, &event, out, error);
        if (result == 0 && event.kind == EVENT_ERRORS && out->length > before)
            keep_complaint(own, out, before);
        if (result == 0 && event.kind == EVENT_END)
            result = error_set(error, ENODATA, "the guest ended with status %" PRId64 " %.200s",
                               event.number, dial_last_line(&own->complaint));
        if (result == 0 && out->length == before && clock_ms() >= deadline)
            result = error_set(error, ETIMEDOUT, "nothing arrived in time");
    }
    own->is_broken |= result < 0 && result != -ECANCELED;
    return result;
}

/* Whether envd has had all that was written. */
static bool flush(struct task *task, struct envd_pipe *own)
{
    const int64_t deadline = clock_ms() + FLUSH_MS;
    int result = await_backlog(task, own, 0, deadline, NULL);
    if (result == 0 && own->is_streaming)
        envd_end_stream(own->process);
    while (result == 0 && own->is_streaming && own->failure.code == 0)
        result = condition_wait(task, &own->moved, deadline);
    return result == 0;
}

static void close_pipe(struct task *task, struct byte_pipe *pipe)
{
    struct envd_pipe *own = CONTAINER_OF(pipe, struct envd_pipe, pipe);
    task_shield(task);
    const bool is_reachable =
        !own->is_broken && sandbox_state(own->sandbox) == SANDBOX_RUNNING && flush(task, own);
    task_unshield(task);
    if (!is_reachable && own->is_streaming) /* the stream may be what broke it */
        *streaming_of(own) = STREAMING_UNTRIED;
    task_group_close(task, own->tasks);
    envd_close(task, own->process, is_reachable);
    buf_free(&own->queued);
    buf_free(&own->complaint);
    free(own);
}

struct byte_pipe *envd_pipe(struct sandbox *sandbox, struct envd *process)
{
    struct envd_pipe *own = MEM_NEW(struct envd_pipe);
    own->pipe = (struct byte_pipe){read_output, write_input, close_pipe};
    own->sandbox = sandbox;
    own->process = process;
    own->tasks = task_group_new(client_loop(sandbox_client(sandbox)));
    task_group_spawn(own->tasks, send_queued, own);
    task_group_spawn(own->tasks, hold_trial, own);
    return &own->pipe;
}
