/*
 * One conversation on a link: whole messages, in order, exactly once, in both directions.
 *
 * A channel outlives the pipe under it. Calls wait through a reconnect or a suspend, for as long
 * as their deadline allows, and fail with -ECONNRESET only when the other end has lost the
 * session. One task may send while another receives; both must have returned before the close.
 */
#pragma once

#include <stdbool.h>
#include <stddef.h>

#include "core/base/buf.h"
#include "core/base/error.h"
#include "core/task/task.h"
#include "core/wire/limits.h"

struct channel;

/*
 * Sends a message of at most WIRE_MESSAGE_MAX bytes, first waiting until the peer has credit for
 * it. -EPIPE: the peer has closed the channel.
 */
int channel_send(struct task *task, struct channel *channel, const void *data, size_t size,
                 int64_t deadline, struct error *error);

/* Queues a message without waiting. The caller bounds what it posts, or asks channel_has_room. */
void channel_post(struct channel *channel, const void *data, size_t size);
bool channel_has_room(const struct channel *channel);

/*
 * Replaces `message` with the next one. After the last: -EPIPE if the peer finished or closed
 * the channel, or the peer's own code and (printable) reason if it called channel_fail.
 */
int channel_receive(struct task *task, struct channel *channel, struct buf *message,
                    int64_t deadline, struct error *error);

/* Whether channel_receive would return at once. */
bool channel_is_readable(const struct channel *channel);

/* Waits until the peer has closed the channel or the session is lost, without taking messages. */
int channel_await_end(struct task *task, struct channel *channel, int64_t deadline);
bool channel_has_ended(const struct channel *channel);

/* Says that nothing more will be sent. Receiving goes on. */
void channel_finish(struct channel *channel);

/* Makes waits fail, with the link's own error, once it has been asleep or offline for this long. */
void channel_set_outage_limit(struct channel *channel, int64_t limit_ms);

/* Both free the channel; what was sent before still arrives. channel_close accepts NULL. */
void channel_close(struct channel *channel);
void channel_fail(struct channel *channel, int code, const char *reason);
