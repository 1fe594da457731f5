#include "core/link/channel_internal.h"

static void on_changed(void *context)
{
    struct channel *channel = context;
    condition_signal(&channel->changed);
}

struct channel *channel_new(struct channel_set *set, struct wire_stream *stream)
{
    struct channel *channel = MEM_NEW(struct channel);
    channel->stream = stream;
    channel->set = set;
    channel->outage_limit_ms = CLOCK_NEVER;
    list_append(&set->channels, &channel->in_set);
    wire_stream_listen(stream, (struct wire_listener){on_changed, channel});
    return channel;
}

static int wait_for_change(struct task *task, struct channel *channel, int64_t deadline,
                           struct error *error)
{
    const struct channel_set *set = channel->set;
    int64_t give_up_at = CLOCK_NEVER;
    if (channel->outage_limit_ms != CLOCK_NEVER && set && set->outage.code != 0) {
        give_up_at = set->outage_since + channel->outage_limit_ms;
        if (clock_ms() >= give_up_at)
            return error_from(error, &set->outage);
    }
    const int result = condition_wait(task, &channel->changed, SMALLER(deadline, give_up_at));
    if (result == -ETIMEDOUT && give_up_at < deadline)
        return 0;
    if (result == -ETIMEDOUT)
        return error_set(error, result, "the sandbox did not answer in time");
    return result < 0 ? error_set(error, result, "interrupted") : 0;
}

int channel_send(struct task *task, struct channel *channel, const void *data, size_t size,
                 int64_t deadline, struct error *error)
{
    if (size > WIRE_MESSAGE_MAX)
        return error_set(error, EMSGSIZE, "a message of %zu bytes is over the link's %d MiB", size,
                         WIRE_MESSAGE_MAX >> 20);
    for (;;) {
        int result = wire_stream_end(channel->stream, error);
        if (result < 0)
            return result;
        if (channel_has_room(channel))
            break;
        result = wait_for_change(task, channel, deadline, error);
        if (result < 0)
            return result;
    }
    channel_post(channel, data, size);
    return 0;
}

void channel_post(struct channel *channel, const void *data, size_t size)
{
    wire_stream_post(channel->stream, data, size);
}

bool channel_has_room(const struct channel *channel)
{
    return wire_stream_has_room(channel->stream);
}

int channel_receive(struct task *task, struct channel *channel, struct buf *message,
                    int64_t deadline, struct error *error)
{
    while (!channel_is_readable(channel)) {
        const int result = wait_for_change(task, channel, deadline, error);
        if (result < 0)
            return result;
    }
    if (wire_stream_take(channel->stream, message))
        return 0;
    const int result = wire_stream_end(channel->stream, error);
    return result < 0 ? result : error_set(error, EPIPE, "the other end has no more to say");
}

bool channel_is_readable(const struct channel *channel)
{
    return wire_stream_has_message(channel->stream) || wire_stream_peer_finished(channel->stream);
}

bool channel_has_ended(const struct channel *channel)
{
    return wire_stream_end(channel->stream, NULL) < 0;
}

int channel_await_end(struct task *task, struct channel *channel, int64_t deadline)
{
    int result = 0;
    while (result == 0 && !channel_has_ended(channel))
        result = wait_for_change(task, channel, deadline, NULL);
    return result;
}

void channel_finish(struct channel *channel)
{
    wire_stream_finish(channel->stream);
}

void channel_set_outage_limit(struct channel *channel, int64_t limit_ms)
{
    channel->outage_limit_ms = limit_ms;
}

void channel_fail(struct channel *channel, int code, const char *reason)
{
    if (channel->set)
        list_remove(&channel->set->channels, &channel->in_set);
    wire_stream_close(channel->stream, code, reason);
    free(channel);
}

void channel_close(struct channel *channel)
{
    if (channel)
        channel_fail(channel, 0, "");
}
