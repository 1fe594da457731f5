/* One stream's queues and credit. */
#include "core/base/text.h"
#include "core/wire/wire_internal.h"

#include <assert.h>
#include <string.h>

/* A message may begin while less than this is outstanding, so a reader holds at most one more. */
static uint64_t window(const struct wire_stream *stream)
{
    static const uint64_t kib[WIRE_PRIORITIES] = {256, 1024, 8192};
    return kib[stream->priority] * 1024;
}

static void free_message(struct wire_message *message)
{
    buf_free(&message->bytes);
    free(message);
}

static void drop_messages(struct list *messages)
{
    while (messages->first)
        free_message(LIST_ITEM(list_shift(messages), struct wire_message, link));
}

static void leave(struct list *list, struct list_link *link)
{
    if (list_holds(list, link))
        list_remove(list, link);
}

static void join(struct wire *wire, struct list *list, struct list_link *link)
{
    if (!list_holds(list, link))
        list_append(list, link);
    wire_notify(wire->listener);
}

static void make_ready(struct wire_stream *stream)
{
    if (stream->wire)
        join(stream->wire, &stream->wire->ready[stream->priority], &stream->in_ready);
}

struct wire_stream *stream_new(struct wire *wire, const char *service, enum wire_priority priority)
{
    struct wire_stream *stream = MEM_NEW(struct wire_stream);
    stream->wire = wire;
    stream->priority = priority;
    text_shorten(stream->service, sizeof stream->service, service);
    list_append(&wire->streams, &stream->in_wire);
    make_ready(stream);
    return stream;
}

void stream_set_id(struct wire_stream *stream, uint64_t id)
{
    stream->id = id;
    stream->wire->last_id = id;
    map_put(stream->wire->by_id, &id, sizeof id, stream);
}

static void free_stream(struct wire_stream *stream)
{
    drop_messages(&stream->in.messages);
    free(stream->reason);
    free(stream);
}

static void set_reason(struct wire_stream *stream, int code, const char *reason)
{
    char shortened[WIRE_REASON_MAX + 1];
    text_shorten(shortened, sizeof shortened, reason);
    free(stream->reason);
    stream->reason = mem_string(shortened);
    stream->code = code;
}

void stream_end(struct wire_stream *stream, int code, const char *reason)
{
    struct wire *wire = stream->wire;
    list_remove(&wire->streams, &stream->in_wire);
    leave(&wire->ready[stream->priority], &stream->in_ready);
    leave(&wire->owing, &stream->in_owing);
    map_remove(wire->by_id, &stream->id, sizeof stream->id);
    drop_messages(&stream->out.messages);
    buf_free(&stream->in.partial);
    stream->wire = NULL;
    if (stream->closed) {
        free_stream(stream);
        return;
    }
    set_reason(stream, code, reason);
    wire_notify(stream->listener);
}

static size_t begin_frame(const struct wire_stream *stream, enum frame_type type)
{
    const size_t start = frame_begin(&stream->wire->log, type);
    pack_number(&stream->wire->log, stream->id);
    return start;
}

static void send_open(struct wire_stream *stream, struct buf *log)
{
    stream_set_id(stream, stream->wire->last_id + 1);
    const size_t start = begin_frame(stream, FRAME_OPEN);
    pack_number(log, stream->priority);
    pack_text(log, stream->service);
    frame_end(log, start);
}

static void send_piece(struct wire_stream *stream, struct buf *log)
{
    struct wire_outbound *out = &stream->out;
    struct wire_message *message = LIST_ITEM(out->messages.first, struct wire_message, link);
    if (!out->in_message)
        out->begun += message->bytes.length + WIRE_MESSAGE_COST;
    const size_t length = SMALLER(message->bytes.length, (size_t)WIRE_PIECE_MAX);
    out->in_message = length < message->bytes.length;

    const size_t start = begin_frame(stream, out->in_message ? FRAME_PIECE : FRAME_LAST_PIECE);
    buf_append(log, message->bytes.data, length);
    frame_end(log, start);
    if (out->in_message) {
        buf_consume(&message->bytes, length);
    } else {
        list_remove(&out->messages, &message->link);
        free_message(message);
    }
}

static void send_close(struct wire_stream *stream, struct buf *log)
{
    const size_t start = begin_frame(stream, FRAME_CLOSE);
    pack_number(log, (uint64_t)-stream->code);
    pack_text(log, stream->reason);
    frame_end(log, start);
    stream_end(stream, 0, "");
}

void stream_send_next(struct wire_stream *stream)
{
    struct wire *wire = stream->wire;
    struct wire_outbound *out = &stream->out;
    list_remove(&wire->ready[stream->priority], &stream->in_ready);
    if (stream->id == 0) {
        send_open(stream, &wire->log);
    } else if (out->messages.first) {
        if (!out->in_message && out->begun - out->credited >= window(stream))
            return;
        send_piece(stream, &wire->log);
    } else {
        if (stream->closed) {
            send_close(stream, &wire->log);
        } else if (out->finish_wanted && !out->finish_sent) {
            frame_end(&wire->log, begin_frame(stream, FRAME_FINISH));
            out->finish_sent = true;
        }
        return;
    }
    list_append(&wire->ready[stream->priority], &stream->in_ready);
}

bool stream_has_backlog(const struct wire_stream *stream)
{
    return stream->out.posted - stream->out.begun >= WIRE_PIECE_MAX;
}

void stream_send_credit(struct wire_stream *stream)
{
    struct wire *wire = stream->wire;
    list_remove(&wire->owing, &stream->in_owing);
    stream->in.credited = stream->in.taken;
    const size_t start = begin_frame(stream, FRAME_CREDIT);
    pack_number(&wire->log, stream->in.credited);
    frame_end(&wire->log, start);
}

static void note_taken(struct wire_stream *stream, uint64_t taken)
{
    stream->in.taken = taken;
    if (stream->wire && taken - stream->in.credited >= window(stream) / 8)
        join(stream->wire, &stream->wire->owing, &stream->in_owing);
}

/* A stream whose owner has let go still gives credit, or two that closed could block each other. */
static void discard_arrivals(struct wire_stream *stream)
{
    drop_messages(&stream->in.messages);
    note_taken(stream, stream->in.arrived);
}

bool stream_receive_piece(struct wire_stream *stream, const uint8_t *bytes, size_t length,
                          bool is_last)
{
    struct wire_inbound *in = &stream->in;
    if (in->finished || in->arrived - in->credited >= window(stream) ||
        in->partial.length + length > WIRE_MESSAGE_MAX)
        return false;
    buf_append(&in->partial, bytes, length);
    if (!is_last)
        return true;

    struct wire_message *message = MEM_NEW(struct wire_message);
    message->bytes = in->partial;
    in->partial = (struct buf){0};
    in->arrived += message->bytes.length + WIRE_MESSAGE_COST;
    list_append(&in->messages, &message->link);
    if (stream->closed)
        discard_arrivals(stream);
    wire_notify(stream->listener);
    return true;
}

bool stream_receive_credit(struct wire_stream *stream, uint64_t credited)
{
    if (credited < stream->out.credited || credited > stream->out.begun)
        return false;
    stream->out.credited = credited;
    make_ready(stream);
    wire_notify(stream->listener);
    return true;
}

void wire_stream_listen(struct wire_stream *stream, struct wire_listener listener)
{
    stream->listener = listener;
}

const char *wire_stream_service(const struct wire_stream *stream)
{
    return stream->service;
}

void wire_stream_post(struct wire_stream *stream, const void *bytes, size_t length)
{
    assert(length <= WIRE_MESSAGE_MAX && !stream->out.finish_wanted);
    if (!stream->wire)
        return;
    struct wire_message *message = MEM_NEW(struct wire_message);
    buf_append(&message->bytes, bytes, length);
    list_append(&stream->out.messages, &message->link);
    stream->out.posted += length + WIRE_MESSAGE_COST;
    make_ready(stream);
}

bool wire_stream_has_room(const struct wire_stream *stream)
{
    return stream->out.posted - stream->out.credited < window(stream);
}

bool wire_stream_take(struct wire_stream *stream, struct buf *message)
{
    struct list_link *first = list_shift(&stream->in.messages);
    if (!first)
        return false;
    struct wire_message *taken = CONTAINER_OF(first, struct wire_message, link);
    buf_free(message);
    *message = taken->bytes;
    free(taken);
    note_taken(stream, stream->in.taken + message->length + WIRE_MESSAGE_COST);
    return true;
}

bool wire_stream_has_message(const struct wire_stream *stream)
{
    return stream->in.messages.first != NULL;
}

void wire_stream_finish(struct wire_stream *stream)
{
    stream->out.finish_wanted = true;
    make_ready(stream);
}

bool wire_stream_peer_finished(const struct wire_stream *stream)
{
    return stream->in.finished || !stream->wire;
}

int wire_stream_end(const struct wire_stream *stream, struct error *error)
{
    if (stream->wire)
        return 0;
    if (stream->code == 0)
        return error_set(error, EPIPE, "the other end closed the channel");
    return error_set(error, stream->code, "%s", stream->reason);
}

void wire_stream_close(struct wire_stream *stream, int code, const char *reason)
{
    assert(code <= 0 && code >= -WIRE_ERRNO_MAX);
    if (!stream->wire) {
        free_stream(stream);
        return;
    }
    stream->closed = true;
    stream->listener = (struct wire_listener){0};
    set_reason(stream, code, reason);
    discard_arrivals(stream);
    make_ready(stream);
}
