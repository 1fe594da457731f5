/* A process in an E2B sandbox, through envd, which is the service's agent there. */
#pragma once

#include "client/providers/e2b/events.h"
#include "client/sandbox/sandbox.h"

struct envd;

struct envd_start {
    const char *line; /* for sh; NULL: sh takes its commands from its input */
    bool as_root;
    bool takes_input;
};

/*
 * Passes the gate on a fresh report, renews the deadline, and returns once the process runs. It
 * may be started twice. ENOTSUP if envd cannot start it.
 */
int envd_start(struct task *task, struct sandbox *sandbox, const struct access *access,
               const struct envd_start *start, struct envd **process, struct error *error);
/* As events_take, but it waits. ECONNRESET once the stream has broken. */
int envd_next(struct task *task, struct envd *process, int64_t deadline, struct event *event,
              struct buf *data, struct error *error);
/* Sent once: after a failure nobody knows what the process has got. One call at a time. */
int envd_send(struct task *task, struct envd *process, const void *bytes, size_t length,
              struct error *error);
/*
 * Between two sends: from now on input goes in the body of one long request, and no send waits for
 * an answer. A proxy may hold such a body back until it ends, which the caller must rule out.
 */
void envd_stream_input(struct envd *process);
void envd_end_stream(struct envd *process);
/* Waits until that request has been answered or has broken, or the task is cancelled. */
void envd_await_stream_end(struct task *task, struct envd *process);
/* Makes envd_next fail, also where it is waiting. */
void envd_abandon(struct envd *process);
/*
 * Frees it. A process that still runs is ended: now if `is_reachable`, and else before the next
 * start, since a call might wake a sandbox that has been paused. NULL is allowed.
 */
void envd_close(struct task *task, struct envd *process, bool is_reachable);
