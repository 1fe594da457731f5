/*
 * Calls that carry input are not ordered, so one is in flight at a time, with all that has queued.
 * envd also takes a stream of input, but a proxy may hold that back until it ends.
 */
#include "client/providers/e2b/pipe.h"

#include "client/link/dial.h"

#include <inttypes.h>

enum { PIECE = 512 * 1024, COMPLAINT_LIMIT = 1024, FLUSH_MS = 1000 };

struct envd_pipe {
    struct byte_pipe pipe;
    struct sandbox *sandbox;
    struct envd *process;
    struct task_group *sending;
    struct buf queued;
    struct condition moved;
    struct error failure; /* of sending */
    bool is_broken;       /* reading has failed */
    struct buf complaint; /* the end of its standard error */
};

/* Input has been lost, so the pipe is of no more use in either direction. */
static void fail(struct envd_pipe *own, const struct error *error)
{
    own->failure = *error;
    envd_abandon(own->process);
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

static void close_pipe(struct task *task, struct byte_pipe *pipe)
{
    struct envd_pipe *own = CONTAINER_OF(pipe, struct envd_pipe, pipe);
    bool is_reachable = !own->is_broken && sandbox_state(own->sandbox) == SANDBOX_RUNNING;
    task_shield(task);
    is_reachable = is_reachable && await_backlog(task, own, 0, clock_ms() + FLUSH_MS, NULL) == 0;
    task_unshield(task);
    task_group_close(task, own->sending);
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
    own->sending = task_group_new(client_loop(sandbox_client(sandbox)));
    task_group_spawn(own->sending, send_queued, own);
    return &own->pipe;
}
