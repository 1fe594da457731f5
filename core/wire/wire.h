/*
 * One end of a link's session, as a state machine without I/O. It carries streams of messages over
 * one pipe after another: what a pipe lost is sent again on the next, so each message arrives once.
 * Only the client opens streams. Times are milliseconds on any clock that does not go back.
 */
#pragma once

#include "core/base/buf.h"
#include "core/base/error.h"
#include "core/wire/limits.h"

#include <stdbool.h>

struct wire;
struct wire_stream;

enum wire_role { WIRE_CLIENT, WIRE_GUEST };

/* Told that something may have changed. It must not call back into the wire. */
struct wire_listener {
    void (*changed)(void *context);
    void *context;
};

/* `listener` hears when there may be something to drain or to accept. */
NEVER_NULL struct wire *wire_new(enum wire_role role, struct wire_listener listener);
/* Streams that are still held end with -ECONNRESET and remain to be closed. */
void wire_free(struct wire *wire);

/* How much of the peer's side of the session has arrived: where a new pipe takes it up. */
uint64_t wire_received(const struct wire *wire);
/* Starts on a new pipe, given the peer's wire_received. */
int wire_attach(struct wire *wire, uint64_t peer_received, int64_t now, struct error *error);
/* Begins a new session. Streams that the peer may have heard of end with -ECONNRESET. */
void wire_restart(struct wire *wire);

/*
 * Consumes the whole frames in `input`. -EPROTO: the pipe is garbled, and another may be attached.
 * -EBADMSG: the peer broke the rules, and the session cannot go on.
 */
int wire_feed(struct wire *wire, struct buf *input, int64_t now, struct error *error);
/* Appends what is to be sent now, stopping once `out` holds about `enough` bytes. */
void wire_drain(struct wire *wire, struct buf *out, size_t enough, int64_t now);
/*
 * Changes WIRE_HEARTBEAT_MS; 0 is none. A guest still answers whatever arrives within that time, so
 * a client that has something to say finds a dead pipe as soon as ever.
 */
void wire_set_heartbeat(struct wire *wire, int64_t period_ms);
/* For a wire whose streams carry other wires, each of which paces itself. */
void wire_set_unpaced(struct wire *wire);
/* When wire_drain will have a heartbeat to send; INT64_MAX for never. */
int64_t wire_heartbeat_at(const struct wire *wire);
/* When a client is to take the pipe for dead; INT64_MAX while the guest owes it nothing. */
int64_t wire_silent_at(const struct wire *wire);
/* When the last sound frame arrived. */
int64_t wire_heard_at(const struct wire *wire);

/* Ends the session for good, after all that can be sent. */
void wire_say_goodbye(struct wire *wire);
/* Whether a goodbye has been drained or has arrived. */
bool wire_is_over(const struct wire *wire);

/* NULL at WIRE_CHANNELS_MAX. */
struct wire_stream *wire_open(struct wire *wire, const char *service, enum wire_priority priority);
/* The next stream that the client has opened, or NULL. */
struct wire_stream *wire_accept(struct wire *wire);

void wire_stream_listen(struct wire_stream *stream, struct wire_listener listener);
NEVER_NULL const char *wire_stream_service(const struct wire_stream *stream);
/* Queues a message, which is dropped if the stream has ended. */
void wire_stream_post(struct wire_stream *stream, const void *bytes, size_t length);
/* Whether the peer has credit for one more message. */
bool wire_stream_has_room(const struct wire_stream *stream);
/* Replaces `message` with the next one, if there is one, and gives the peer credit for it. */
bool wire_stream_take(struct wire_stream *stream, struct buf *message);
bool wire_stream_has_message(const struct wire_stream *stream);
/* Says that no more will be posted. */
void wire_stream_finish(struct wire_stream *stream);
/* Whether no more will arrive. */
bool wire_stream_peer_finished(const struct wire_stream *stream);
/* 0 while the peer is there; then -EPIPE after a plain close, or else the cause. */
int wire_stream_end(const struct wire_stream *stream, struct error *error);
/* Lets go of the stream; what was posted is still sent. `code` is 0 or a negative errno. */
void wire_stream_close(struct wire_stream *stream, int code, const char *reason);
