#include "core/link/relay.h"

#include <sys/socket.h>

enum { READ_SIZE = 64 * 1024 };

struct relay {
    struct channel *channel;
    struct io *socket;
    struct relay_meter meter;
    struct task_group *directions;
    bool socket_ended;
    bool channel_ended;
    struct error failure;
};

static void note_passed(const struct relay *relay)
{
    if (relay->meter.passed)
        relay->meter.passed(relay->meter.context);
}

static void note_failure(struct relay *relay, const struct error *error)
{
    if (relay->failure.code == 0 && error->code != -ECANCELED)
        relay->failure = *error;
}

static void copy_to_channel(struct task *task, void *argument)
{
    struct relay *relay = argument;
    struct buf bytes = {0};
    struct error error = {0};
    int result = 0;
    while ((result = io_read(task, relay->socket, &bytes, READ_SIZE, CLOCK_NEVER, &error)) == 0) {
        note_passed(relay);
        /* The other direction learns of a closed channel, once it has written what came before. */
        if (channel_send(task, relay->channel, bytes.data, bytes.length, CLOCK_NEVER, NULL) < 0)
            break;
        buf_truncate(&bytes, 0);
    }
    buf_free(&bytes);
    const bool broke = result < 0 && result != -ENODATA;
    if (broke)
        note_failure(relay, &error);
    else
        channel_finish(relay->channel);
    relay->socket_ended = true;
    if (broke || relay->channel_ended)
        task_group_cancel(relay->directions);
}

static void copy_to_socket(struct task *task, void *argument)
{
    struct relay *relay = argument;
    struct buf bytes = {0};
    struct error error = {0};
    int result = 0;
    while ((result = channel_receive(task, relay->channel, &bytes, CLOCK_NEVER, &error)) == 0) {
        note_passed(relay);
        /* What the socket said before it stopped listening is still worth passing on. */
        if (io_write(task, relay->socket, bytes.data, bytes.length, CLOCK_NEVER, NULL) < 0)
            break;
    }
    buf_free(&bytes);
    relay->channel_ended = true;
    if (result < 0 && result != -EPIPE) {
        note_failure(relay, &error);
    } else {
        shutdown(io_fd(relay->socket), SHUT_WR);
        if (!relay->socket_ended)
            channel_await_end(task, relay->channel, CLOCK_NEVER);
    }
    task_group_cancel(relay->directions);
}

int relay_run(struct task *task, struct channel *channel, struct io *socket,
              struct relay_meter meter, struct error *error)
{
    struct relay relay = {.channel = channel, .socket = socket, .meter = meter};
    relay.directions = task_group_new(task_loop(task));
    task_group_spawn(relay.directions, copy_to_channel, &relay);
    task_group_spawn(relay.directions, copy_to_socket, &relay);
    if (task_group_wait(task, relay.directions, 0, CLOCK_NEVER) < 0)
        error_format(&relay.failure, ECANCELED, "interrupted");
    task_group_close(task, relay.directions);
    if (relay.failure.code == 0)
        return 0;
    const struct linger reset = {.l_onoff = 1};
    setsockopt(io_fd(socket), SOL_SOCKET, SO_LINGER, &reset, sizeof reset);
    return error_from(error, &relay.failure);
}
