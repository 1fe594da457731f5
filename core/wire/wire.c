/* The session, and what it sends when. */
#include "core/wire/wire_internal.h"

enum {
    ACKNOWLEDGE_AFTER = 8 * 1024, /* less waits for the next frame that goes out anyway */
    MEASUREMENT_LASTS_MS = 100,
    LONG_TRANSFER_MS = 2000,
    PAUSE_EVERY_MS = 10000,
};

static const char lost[] = "the sandbox's end of the link was lost";

void wire_notify(struct wire_listener listener)
{
    if (listener.changed)
        listener.changed(listener.context);
}

struct wire *wire_new(enum wire_role role, struct wire_listener listener)
{
    struct wire *wire = MEM_NEW(struct wire);
    wire->role = role;
    wire->heartbeat_ms = WIRE_HEARTBEAT_MS;
    wire->listener = listener;
    wire->by_id = map_new();
    return wire;
}

void wire_free(struct wire *wire)
{
    LIST_EACH (stream, &wire->streams, struct wire_stream, in_wire)
        stream_end(stream, -ECONNRESET, lost);
    while (wire->unaccepted.first)
        wire_stream_close(wire_accept(wire), 0, "");
    map_free(wire->by_id, NULL);
    buf_free(&wire->log);
    free(wire);
}

void wire_restart(struct wire *wire)
{
    LIST_EACH (stream, &wire->streams, struct wire_stream, in_wire) {
        if (stream->id != 0 || stream->closed)
            stream_end(stream, -ECONNRESET, lost);
    }
    buf_free(&wire->log);
    wire->log_from = 0;
    wire->received = 0;
    wire->last_id = 0;
    wire->is_over = false;
}

uint64_t wire_received(const struct wire *wire)
{
    return wire->received;
}

bool wire_acknowledge(struct wire *wire, uint64_t peer_received)
{
    if (peer_received < wire->log_from || peer_received - wire->log_from > wire->log.length)
        return false;
    buf_consume(&wire->log, peer_received - wire->log_from);
    wire->log_from = peer_received;
    return true;
}

int wire_attach(struct wire *wire, uint64_t peer_received, int64_t now, struct error *error)
{
    if (!wire_acknowledge(wire, peer_received))
        return error_set(error, EBADMSG, "the other end resumed the link at an impossible place");
    wire->pipe = (struct wire_pipe){
        .must_resend = true,
        .acknowledged = wire->received,
        .heard_at = now,
        .spoke_at = now,
        .asked_at = NEVER,
    };
    pacer_init(&wire->pipe.pacer);
    return 0;
}

static void put_number_frame(struct buf *out, enum frame_type type, uint64_t number)
{
    const size_t start = frame_begin(out, type);
    pack_number(out, number);
    frame_end(out, start);
}

static void put_ping(struct wire_pipe *pipe, struct buf *out, enum pacer_load load, int64_t now)
{
    /* A second ping leaves the measurement to the first, or a long path would never get one. */
    struct wire_probe *probe = &pipe->probes[load];
    const bool is_timed = probe->number == 0;
    if (is_timed)
        *probe = (struct wire_probe){++pipe->pings, now};
    put_number_frame(out, FRAME_PING, is_timed ? probe->number : 0);
}

static bool is_empty(const struct wire *wire)
{
    return wire->log.length < ACKNOWLEDGE_AFTER;
}

static bool is_full(const struct wire *wire)
{
    if (wire->is_unpaced)
        return wire->log.length >= PACER_WINDOW_MAX;
    return wire->log.length >= wire->pipe.pacer.window || wire->pipe.flow != FLOW_FREE;
}

/* The stream whose turn it is. Interactive ones, bounded by their credit, pass a full window. */
static struct wire_stream *next_ready(const struct wire *wire)
{
    const size_t allowed = is_full(wire) ? WIRE_INTERACTIVE + 1 : WIRE_PRIORITIES;
    for (size_t priority = 0; priority < allowed; priority++) {
        if (wire->ready[priority].first)
            return CONTAINER_OF(wire->ready[priority].first, struct wire_stream, in_ready);
    }
    return NULL;
}

static void put_numbered(struct wire *wire, struct buf *out, size_t enough)
{
    const size_t from = wire->pipe.must_resend ? 0 : wire->log.length;
    wire->pipe.must_resend = false;
    while (wire->owing.first)
        stream_send_credit(CONTAINER_OF(wire->owing.first, struct wire_stream, in_owing));

    struct wire_stream *stream = next_ready(wire);
    for (; stream && out->length + wire->log.length - from < enough; stream = next_ready(wire))
        stream_send_next(stream);
    if (wire->goodbye_wanted && !wire->is_over && !stream && !is_full(wire)) {
        frame_end(&wire->log, frame_begin(&wire->log, FRAME_GOODBYE));
        wire->is_over = true;
    }
    if (wire->log.length > from)
        buf_append(out, wire->log.data + from, wire->log.length - from);
}

/*
 * A longer path looks just like a queue, so the empty one is measured: ahead of each burst, and in
 * a pause that a long transfer makes. The pauses go by the clock, so that all of a machine's
 * transfers make theirs at once and none takes another's queue for the path.
 */
static void measure_empty_path(struct wire *wire, struct buf *out, int64_t now)
{
    struct wire_pipe *pipe = &wire->pipe;
    const struct wire_probe *probe = &pipe->probes[PACER_EMPTY];
    if (pipe->flow == FLOW_MEASURING && probe->number == 0)
        pipe->flow = FLOW_FREE;
    const bool is_pause = now / PAUSE_EVERY_MS != probe->sent_at / PAUSE_EVERY_MS &&
                          now - probe->sent_at >= LONG_TRANSFER_MS;
    if (pipe->flow == FLOW_FREE && is_pause && pipe->probes[PACER_FULL].number != 0)
        pipe->flow = FLOW_EMPTYING;
    if (!is_empty(wire) || probe->number != 0)
        return;
    const struct wire_stream *next = next_ready(wire);
    if (pipe->flow == FLOW_EMPTYING ||
        (next && stream_has_backlog(next) && now - probe->sent_at >= MEASUREMENT_LASTS_MS))
        put_ping(pipe, out, PACER_EMPTY, now);
    if (pipe->flow == FLOW_EMPTYING)
        pipe->flow = FLOW_MEASURING;
}

/* A client's go by the clock, so that one wake-up serves all of its links. */
static int64_t ping_due_at(const struct wire *wire)
{
    const int64_t period = wire->heartbeat_ms;
    const int64_t spoke_at = wire->pipe.spoke_at;
    if (period == 0)
        return NEVER;
    return wire->role == WIRE_CLIENT ? (spoke_at / period + 1) * period : spoke_at + period;
}

static int64_t answer_due_at(const struct wire *wire)
{
    const int64_t asked_at = wire->pipe.asked_at;
    return wire->role == WIRE_GUEST && asked_at != NEVER ? asked_at + WIRE_HEARTBEAT_MS : NEVER;
}

static void put_paced(struct wire *wire, struct buf *out, size_t enough, int64_t now)
{
    struct wire_pipe *pipe = &wire->pipe;
    measure_empty_path(wire, out, now);
    const size_t before = out->length;
    put_numbered(wire, out, enough);
    if (wire->log.length >= pipe->pacer.window && pipe->probes[PACER_FULL].number == 0 &&
        out->length > before)
        put_ping(pipe, out, PACER_FULL, now);
}

void wire_drain(struct wire *wire, struct buf *out, size_t enough, int64_t now)
{
    struct wire_pipe *pipe = &wire->pipe;
    const size_t before = out->length;
    if (pipe->owes_pong)
        put_number_frame(out, FRAME_PONG, pipe->pong);
    pipe->owes_pong = false;
    if (pipe->pings == 0 || now >= ping_due_at(wire))
        put_ping(pipe, out, is_empty(wire) ? PACER_EMPTY : PACER_PART, now);
    if (wire->is_unpaced)
        put_numbered(wire, out, enough);
    else
        put_paced(wire, out, enough, now);

    const uint64_t unacknowledged = wire->received - pipe->acknowledged;
    if (unacknowledged >= (out->length > before ? 1 : ACKNOWLEDGE_AFTER) ||
        now >= answer_due_at(wire)) {
        put_number_frame(out, FRAME_ACK, wire->received);
        pipe->acknowledged = wire->received;
    }
    if (out->length > before) {
        pipe->spoke_at = now;
        pipe->asked_at = wire->role == WIRE_CLIENT ? SMALLER(pipe->asked_at, now) : NEVER;
    }
}

void wire_set_heartbeat(struct wire *wire, int64_t period_ms)
{
    wire->heartbeat_ms = period_ms;
    wire_notify(wire->listener);
}

void wire_set_unpaced(struct wire *wire)
{
    wire->is_unpaced = true;
}

int64_t wire_heartbeat_at(const struct wire *wire)
{
    return SMALLER(ping_due_at(wire), answer_due_at(wire));
}

int64_t wire_silent_at(const struct wire *wire)
{
    const struct wire_pipe *pipe = &wire->pipe;
    if (pipe->asked_at == NEVER)
        return NEVER;
    return LARGER(pipe->heard_at, pipe->asked_at - WIRE_HEARTBEAT_MS) + WIRE_SILENCE_MS;
}

int64_t wire_heard_at(const struct wire *wire)
{
    return wire->pipe.heard_at;
}

void wire_say_goodbye(struct wire *wire)
{
    wire->goodbye_wanted = true;
    wire_notify(wire->listener);
}

bool wire_is_over(const struct wire *wire)
{
    return wire->is_over;
}

struct wire_stream *wire_open(struct wire *wire, const char *service, enum wire_priority priority)
{
    return wire->streams.count < WIRE_CHANNELS_MAX ? stream_new(wire, service, priority) : NULL;
}

struct wire_stream *wire_accept(struct wire *wire)
{
    return LIST_ITEM(list_shift(&wire->unaccepted), struct wire_stream, in_unaccepted);
}
