/* A program on the service's exec WebSocket. One task may read while another sends. */
#pragma once

#include "client/sandbox/sandbox.h"
#include "core/base/buf.h"

/* The sandbox answers other calls, but no stream to it has opened in this process. */
enum { EXEC_STREAM_REFUSED = -ESOCKTNOSUPPORT };

/* All text must be UTF-8. */
struct exec_start {
    char *const *argv;
    char *const *environment; /* K=V, ending with NULL; may be NULL */
    const char *directory;    /* may be NULL */
    bool tty;                 /* without one the program gets no input */
    bool as_root;
    uint16_t rows;
    uint16_t columns;
};

enum exec_event_kind { EXEC_OUTPUT, EXEC_ERRORS, EXEC_EXIT };

struct exec_event {
    enum exec_event_kind kind;
    const uint8_t *bytes; /* valid until the next call */
    size_t length;
    int status;
};

/* A kind puts this inside its own struct. Others use the functions below. */
struct exec_stream {
    int (*next)(struct task *task, struct exec_stream *stream, int64_t deadline,
                struct exec_event *event, struct error *error);
    void (*send)(struct exec_stream *stream, const void *bytes, size_t length);
    int (*drain)(struct task *task, struct exec_stream *stream, size_t backlog, int64_t deadline,
                 struct error *error);
    void (*resize)(struct exec_stream *stream, uint16_t rows, uint16_t columns);
    void (*close)(struct exec_stream *stream);
};

/*
 * Passes the gate (judging a declared egress afresh), dials, and sends the start frame, for the
 * user of client/sandbox/facts.h. It does not wait for an answer to that, and never starts a
 * program twice.
 */
int exec_stream_open(struct task *task, struct sandbox *sandbox, const struct access *access,
                     const struct exec_start *start, struct exec_stream **stream,
                     struct error *error);
/* No task may be using it. Input that is still queued is dropped. NULL is allowed. */
void exec_stream_close(struct exec_stream *stream);

/*
 * Output may still follow EXEC_EXIT. Fails with ECONNRESET once the socket has closed or has been
 * silent, pings unanswered, for the provider's `timeout`; with EREMOTEIO for the service's error
 * frame, or SANDBOX_IS_ASLEEP if that came first because the sandbox had stopped, so that nothing
 * ran; with ETIMEDOUT at `deadline`. What is not read holds the sender back.
 */
int exec_stream_next(struct task *task, struct exec_stream *stream, int64_t deadline,
                     struct exec_event *event, struct error *error);
/* Queues input without waiting. */
void exec_stream_send(struct exec_stream *stream, const void *bytes, size_t length);
/* Waits until at most about `backlog` bytes are queued here. ECONNRESET if the socket has closed.
 */
int exec_stream_drain(struct task *task, struct exec_stream *stream, size_t backlog,
                      int64_t deadline, struct error *error);
void exec_stream_resize(struct exec_stream *stream, uint16_t rows, uint16_t columns);
