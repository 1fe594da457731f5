#include "core/link/session.h"

#include "core/link/channel_internal.h"

#include <assert.h>

/* A key waits for at most one write of this size. */
enum { WRITE_SIZE = 48 * 1024, BEAT_GAP_MS = 1000, LAST_CHANCE_MS = 10 };

struct session {
    uv_loop_t *loop;
    enum wire_role role;
    struct wire *wire;
    struct channel_set set;
    struct condition stirred;
    struct condition traffic;
    struct byte_pipe *pipe;
    struct task_group *writer;
    struct condition writer_ended;
    struct buf output;
    struct condition *heartbeat;
    int64_t beat_at;
};

static void on_stirred(void *context)
{
    struct session *session = context;
    condition_signal(&session->stirred);
}

struct session *session_new(uv_loop_t *loop, enum wire_role role, struct condition *heartbeat)
{
    struct session *session = MEM_NEW(struct session);
    session->loop = loop;
    session->role = role;
    session->heartbeat = heartbeat;
    session->wire = wire_new(role, (struct wire_listener){on_stirred, session});
    return session;
}

void session_free(struct session *session)
{
    assert(!session->pipe);
    LIST_EACH (channel, &session->set.channels, struct channel, in_set)
        channel->set = NULL;
    wire_free(session->wire);
    buf_free(&session->output);
    free(session);
}

struct wire *session_wire(const struct session *session)
{
    return session->wire;
}

/* It ends quietly when the pipe breaks, since the reader finds that out too. */
static void write_frames(struct task *task, struct session *session)
{
    struct byte_pipe *pipe = session->pipe;
    struct buf *output = &session->output;
    while (!task_is_cancelled(task)) {
        wire_drain(session->wire, output, WRITE_SIZE, clock_ms());
        if (output->length == 0) {
            if (wire_is_over(session->wire))
                return;
            condition_wait(task, &session->stirred, wire_heartbeat_at(session->wire));
            continue;
        }
        condition_signal(&session->traffic);
        if (pipe->write(task, pipe, output->data, output->length, CLOCK_NEVER, NULL) < 0)
            return;
        buf_truncate(output, 0);
        if (clock_ms() - session->beat_at > BEAT_GAP_MS) {
            session->beat_at = clock_ms();
            condition_signal(session->heartbeat);
        }
    }
}

static void run_writer(struct task *task, void *argument)
{
    struct session *session = argument;
    write_frames(task, session);
    condition_signal(&session->writer_ended);
}

int session_attach(struct session *session, struct byte_pipe *pipe, uint64_t peer_received,
                   const struct buf *greeting, struct error *error)
{
    assert(!session->pipe);
    const int result = wire_attach(session->wire, peer_received, clock_ms(), error);
    if (result < 0)
        return result;
    buf_truncate(&session->output, 0);
    buf_append(&session->output, greeting->data, greeting->length);
    session->pipe = pipe;
    session->writer = task_group_new(session->loop);
    task_group_spawn(session->writer, run_writer, session);
    return 0;
}

struct reading {
    struct session *session;
    struct buf *input;
    struct error *error;
    int result;
    bool has_ended;
};

static void read_frames(struct task *task, void *argument)
{
    struct reading *reading = argument;
    struct session *session = reading->session;
    do {
        reading->result = wire_feed(session->wire, reading->input, clock_ms(), reading->error);
        condition_signal(&session->traffic);
        if (reading->result < 0 || wire_is_over(session->wire))
            break;
        reading->result =
            session->pipe->read(task, session->pipe, reading->input, CLOCK_NEVER, reading->error);
    } while (reading->result == 0);
    reading->has_ended = true;
    condition_signal(&session->traffic);
}

/* If it is this process that has stalled, what waits to be read gets its turn first. */
static bool await_silence(struct task *task, const struct reading *reading)
{
    struct session *session = reading->session;
    while (!reading->has_ended && !task_is_cancelled(task)) {
        const int64_t silent_at = wire_silent_at(session->wire);
        if (clock_ms() < silent_at)
            condition_wait(task, &session->traffic, silent_at);
        else if (task_sleep(task, LAST_CHANCE_MS) == 0 && !reading->has_ended &&
                 wire_silent_at(session->wire) == silent_at)
            return true;
    }
    return false;
}

int session_read(struct task *task, struct session *session, struct buf *input, struct error *error)
{
    struct reading reading = {.session = session, .input = input, .error = error};
    if (session->role == WIRE_GUEST) {
        read_frames(task, &reading);
        return reading.result;
    }
    struct task_group *reader = task_group_new(session->loop);
    task_group_spawn(reader, read_frames, &reading);
    const bool is_silent = await_silence(task, &reading);
    task_group_close(task, reader);
    if (is_silent)
        return error_set(error, ETIMEDOUT, "the link was silent for %d s", WIRE_SILENCE_MS / 1000);
    return reading.result;
}

void session_detach(struct task *task, struct session *session)
{
    struct task_group *writer = session->writer;
    session->writer = NULL;
    task_group_close(task, writer);
    session->pipe = NULL;
}

int session_end(struct task *task, struct session *session, int64_t deadline)
{
    wire_say_goodbye(session->wire);
    int result = session->writer ? 0 : -ENOTCONN;
    /* Not on the group itself, which a pipe that ends meanwhile frees. */
    while (result == 0 && session->writer && task_group_count(session->writer) > 0)
        result = condition_wait(task, &session->writer_ended, deadline);
    return result;
}

void session_set_outage(struct session *session, const struct error *outage)
{
    if (session->set.outage.code == 0)
        session->set.outage_since = clock_ms();
    session->set.outage = outage ? *outage : (struct error){0};
    LIST_EACH (channel, &session->set.channels, struct channel, in_set)
        condition_signal(&channel->changed);
}

void session_lose(struct session *session)
{
    LIST_EACH (channel, &session->set.channels, struct channel, in_set)
        channel->outage_limit_ms = 0;
    wire_restart(session->wire);
}

int session_open(struct session *session, const char *service, enum wire_priority priority,
                 struct channel **channel, struct error *error)
{
    struct wire_stream *stream = wire_open(session->wire, service, priority);
    if (!stream)
        return error_set(error, EMFILE, "the link already carries its limit of %d channels",
                         WIRE_CHANNELS_MAX);
    *channel = channel_new(&session->set, stream);
    return 0;
}

int session_accept(struct task *task, struct session *session, struct channel **channel)
{
    for (;;) {
        struct wire_stream *stream = wire_accept(session->wire);
        if (stream) {
            *channel = channel_new(&session->set, stream);
            return 0;
        }
        const int result = condition_wait(task, &session->stirred, CLOCK_NEVER);
        if (result < 0)
            return result;
    }
}

const char *session_channel_service(const struct channel *channel)
{
    return wire_stream_service(channel->stream);
}
