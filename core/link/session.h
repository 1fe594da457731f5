/* Drives one end of a core/wire session from tasks, over one pipe after another. */
#pragma once

#include "core/link/byte_pipe.h"
#include "core/link/channel.h"
#include "core/wire/wire.h"

struct session;

/* How long to wait for a heartbeat: a pipe that is shared, or detached, has none so often. */
enum { SESSION_BEAT_OVERDUE_MS = WIRE_SILENCE_MS / 2 };

/*
 * `heartbeat` is signalled as the session writes, at most once a second. Periodic work that waits
 * on it adds no wake-up to an idle process.
 */
NEVER_NULL struct session *session_new(uv_loop_t *loop, enum wire_role role,
                                       struct condition *heartbeat);
/* No pipe may be attached. Channels that are still held fail from now on. */
void session_free(struct session *session);
NEVER_NULL struct wire *session_wire(const struct session *session);

/* Starts writing to `pipe`, beginning with `greeting`. The pipe stays the caller's. */
int session_attach(struct session *session, struct byte_pipe *pipe, uint64_t peer_received,
                   const struct buf *greeting, struct error *error);
/*
 * Reads from the pipe, after what `input` holds, until the peer says goodbye (0), the pipe breaks
 * or, for a client, the guest has fallen silent. Errors are also wire_feed's.
 */
int session_read(struct task *task, struct session *session, struct buf *input,
                 struct error *error);
/* Stops writing. Does nothing if no pipe is attached. */
void session_detach(struct task *task, struct session *session);
/* Says goodbye and waits until that has been written. */
int session_end(struct task *task, struct session *session, int64_t deadline);

/* For when there will be no further pipe: every channel fails. */
void session_lose(struct session *session);
/* What channels fail with when their outage limit passes; NULL when the outage is over. */
void session_set_outage(struct session *session, const struct error *outage);

int session_open(struct session *session, const char *service, enum wire_priority priority,
                 struct channel **channel, struct error *error);
int session_accept(struct task *task, struct session *session, struct channel **channel);
NEVER_NULL const char *session_channel_service(const struct channel *channel);
