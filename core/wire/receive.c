/* What arriving frames do. All of it is checked: the peer may be hostile. */
#include "core/wire/wire_internal.h"

/* Far above the window: only a peer that gives credit and never acknowledges gets here. */
enum { LOG_MAX = 4 * PACER_WINDOW_MAX };

static bool receive_pong(struct wire_pipe *pipe, uint64_t number, int64_t now)
{
    /* One pong answers all pings up to its number. */
    for (enum pacer_load load = PACER_EMPTY; load < PACER_LOADS; load++) {
        struct wire_probe *probe = &pipe->probes[load];
        if (probe->number == number && number != 0)
            pacer_observe(&pipe->pacer, (uint64_t)(now - probe->sent_at), load);
        if (probe->number <= number)
            probe->number = 0;
    }
    return number <= pipe->pings;
}

static bool receive_ping(struct wire_pipe *pipe, uint64_t number)
{
    pipe->owes_pong = true;
    pipe->pong = LARGER(pipe->pong, number);
    return true;
}

static bool receive_open(struct wire *wire, uint64_t id, struct unpack *in)
{
    const enum wire_priority priority = (enum wire_priority)unpack_at_most(in, WIRE_BULK);
    char service[WIRE_SERVICE_MAX + 1];
    frame_unpack_text(in, service, sizeof service);
    if (!unpack_done(in) || wire->role != WIRE_GUEST || id != wire->last_id + 1 ||
        wire->streams.count >= WIRE_CHANNELS_MAX)
        return false;
    struct wire_stream *stream = stream_new(wire, service, priority);
    stream_set_id(stream, id);
    list_append(&wire->unaccepted, &stream->in_unaccepted);
    return true;
}

static bool receive_close(struct wire_stream *stream, struct unpack *in)
{
    const int code = (int)unpack_at_most(in, WIRE_ERRNO_MAX);
    char reason[WIRE_REASON_MAX + 1];
    frame_unpack_text(in, reason, sizeof reason);
    if (!unpack_done(in))
        return false;
    stream_end(stream, -code, reason);
    return true;
}

static bool receive_for_stream(struct wire *wire, uint8_t type, uint64_t id, struct unpack *in)
{
    struct wire_stream *stream = map_get(wire->by_id, &id, sizeof id);
    if (!stream)
        return id != 0 && id <= wire->last_id; /* it crossed our close */
    switch (type) {
    case FRAME_CREDIT:
        return stream_receive_credit(stream, unpack_number(in)) && unpack_done(in);
    case FRAME_FINISH:
        stream->in.finished = true;
        wire_notify(stream->listener);
        return unpack_done(in);
    case FRAME_CLOSE:
        return receive_close(stream, in);
    default:
        return stream_receive_piece(stream, in->at, in->left, type == FRAME_LAST_PIECE);
    }
}

static bool receive_goodbye(struct wire *wire)
{
    wire->is_over = true;
    LIST_EACH (stream, &wire->streams, struct wire_stream, in_wire)
        stream_end(stream, -ECONNRESET, "the other end ended the link");
    return true;
}

static bool receive_frame(struct wire *wire, const struct frame *frame, int64_t now)
{
    if (frame->type < FRAME_ACK || frame->type > FRAME_GOODBYE)
        return false;
    if (frame->type >= FRAME_OPEN)
        wire->received += FRAME_HEADER_SIZE + frame->size;
    if (frame->type == FRAME_GOODBYE)
        return receive_goodbye(wire);

    struct unpack in = unpack_start(frame->payload, frame->size);
    const uint64_t number = unpack_number(&in);
    if (in.failed)
        return false;
    switch (frame->type) {
    case FRAME_ACK:
        return wire_acknowledge(wire, number);
    case FRAME_PING:
        return receive_ping(&wire->pipe, number);
    case FRAME_PONG:
        return receive_pong(&wire->pipe, number, now);
    case FRAME_OPEN:
        return receive_open(wire, number, &in);
    default:
        return receive_for_stream(wire, frame->type, number, &in);
    }
}

int wire_feed(struct wire *wire, struct buf *input, int64_t now, struct error *error)
{
    /* A part of a frame counts, since a whole one may take long on a slow path. */
    if (wire->role == WIRE_GUEST && input->length > 0 && wire->pipe.asked_at == NEVER) {
        wire->pipe.asked_at = now;
        wire_notify(wire->listener);
    }
    for (;;) {
        struct frame frame;
        const int length = frame_parse(input->data, input->length, &frame, error);
        if (length <= 0)
            return length;
        if (!receive_frame(wire, &frame, now) || wire->log.length > LOG_MAX)
            return error_set(error, EBADMSG, "the other end broke the link's rules (frame type %d)",
                             frame.type);
        buf_consume(input, (size_t)length);
        wire->pipe.heard_at = now;
        if (wire->role == WIRE_CLIENT)
            wire->pipe.asked_at = wire->log.length > 0 ? now : NEVER;
        wire_notify(wire->listener);
    }
}
