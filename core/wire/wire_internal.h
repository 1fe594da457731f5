/* What wire.c, stream.c and receive.c share. Not for use outside this folder. */
#pragma once

#include "core/base/list.h"
#include "core/base/map.h"
#include "core/wire/frame.h"
#include "core/wire/pacer.h"
#include "core/wire/wire.h"

enum {
    WIRE_PRIORITIES = WIRE_BULK + 1,
    WIRE_MESSAGE_COST = 64, /* credit taken besides the bytes, so that empty messages are bounded */
    WIRE_ERRNO_MAX = 4095,
};

#define NEVER INT64_MAX

struct wire_message {
    struct list_link link;
    struct buf bytes;
};

/* Credit is counted from the start of the stream, in bytes plus WIRE_MESSAGE_COST a message. */
struct wire_outbound {
    struct list messages;
    bool in_message; /* a part of the first has gone */
    uint64_t posted;
    uint64_t begun;
    uint64_t credited;
    bool finish_wanted;
    bool finish_sent;
};

struct wire_inbound {
    struct list messages;
    struct buf partial;
    uint64_t arrived;
    uint64_t taken;
    uint64_t credited;
    bool finished;
};

struct wire_stream {
    struct wire *wire; /* NULL once the peer has closed it or the session is lost */
    uint64_t id;       /* 0 until its opening has been drained */
    enum wire_priority priority;
    char service[WIRE_SERVICE_MAX + 1];
    struct wire_listener listener;
    struct wire_outbound out;
    struct wire_inbound in;
    bool closed; /* its owner has let go */
    int code;    /* with `reason`: why we closed it, or else why it ended */
    char *reason;
    struct list_link in_wire;
    struct list_link in_ready;
    struct list_link in_owing;
    struct list_link in_unaccepted;
};

/* A ping that is being timed. */
struct wire_probe {
    uint64_t number; /* 0 while none is out */
    int64_t sent_at;
};

/* The state that begins afresh with each pipe. */
struct wire_pipe {
    struct pacer pacer;
    bool must_resend;
    uint64_t acknowledged; /* the last `received` that the peer was told */
    int64_t heard_at;
    int64_t spoke_at;
    int64_t asked_at; /* when the first bytes passed that the guest has yet to answer; or NEVER */
    uint64_t pings;
    struct wire_probe probes[PACER_LOADS];
    enum { FLOW_FREE, FLOW_EMPTYING, FLOW_MEASURING } flow;
    bool owes_pong;
    uint64_t pong;
};

struct wire {
    enum wire_role role;
    int64_t heartbeat_ms;
    bool is_unpaced;
    struct wire_listener listener;
    struct list streams;
    struct map *by_id;
    uint64_t last_id;
    struct list ready[WIRE_PRIORITIES]; /* streams that may have a frame to send, in turn */
    struct list owing;                  /* streams that have credit to give */
    struct list unaccepted;
    struct buf log;    /* numbered frames that the peer has not acknowledged */
    uint64_t log_from; /* the place of its first byte in the session */
    uint64_t received;
    bool goodbye_wanted;
    bool is_over;
    struct wire_pipe pipe;
};

void wire_notify(struct wire_listener listener);
/* Forgets what the peer has received; false if it cannot have received that. */
bool wire_acknowledge(struct wire *wire, uint64_t peer_received);

NEVER_NULL struct wire_stream *stream_new(struct wire *wire, const char *service,
                                          enum wire_priority priority);
void stream_set_id(struct wire_stream *stream, uint64_t id);
/* Parts it from the wire, for the reason given, and frees it if its owner has let go. */
void stream_end(struct wire_stream *stream, int code, const char *reason);
/* Whether it has a whole piece or more to send. */
bool stream_has_backlog(const struct wire_stream *stream);
/* Each appends at most one frame to the wire's log. */
void stream_send_next(struct wire_stream *stream);
void stream_send_credit(struct wire_stream *stream);
/* Each returns false if the peer broke the rules. */
bool stream_receive_piece(struct wire_stream *stream, const uint8_t *bytes, size_t length,
                          bool is_last);
bool stream_receive_credit(struct wire_stream *stream, uint64_t credited);
