#include "guest/terminals/service.h"

#include "core/base/text.h"
#include "core/base/unix_socket.h"
#include "core/task/io.h"
#include "core/task/process.h"
#include "core/term/protocol.h"
#include "guest/terminals/daemon.h"

enum { START_MS = 15000, RETRY_MS = 20, READ_MAX = 64 * 1024 };

struct relay {
    struct channel *channel;
    struct io *daemon;
};

static int start_daemon(struct task *task, const struct guest *guest, int64_t deadline,
                        struct error *error)
{
    char *const argv[] = {(char *)guest->program, "terminals", (char *)guest->runtime_dir, NULL};
    struct process_output output = {0};
    int result = process_run(task, argv, deadline, &output, error);
    if (result == 0 && output.status != 0)
        result = error_set(error, EIO, "%s", text_trim(buf_text(&output.errors)));
    process_output_free(&output);
    return result;
}

/* Another link may be starting the daemon, or the last one may be leaving: hence the retries. */
static int reach_daemon(struct task *task, const struct guest *guest, int *fd, struct error *error)
{
    char *path = mem_format("%s/" DAEMON_SOCKET, guest->runtime_dir);
    int64_t deadline = clock_ms() + START_MS;
    int result = unix_socket_connect(path, fd, error);
    for (int tries = 0; result < 0 && clock_ms() < deadline; tries++) {
        if (tries > 0)
            task_sleep(task, RETRY_MS);
        result = start_daemon(task, guest, deadline, error);
        if (result < 0)
            break;
        result = unix_socket_connect(path, fd, error);
    }
    free(path);
    return result < 0 ? error_prefix(error, result, "the guest cannot hold terminals") : 0;
}

static void relay_replies(struct task *task, void *argument)
{
    struct relay *relay = argument;
    struct buf stream = {0};
    struct buf message = {0};
    int result = 0;
    while (result == 0) {
        result = term_stream_take(&stream, &message);
        if (result == 0)
            result =
                channel_send(task, relay->channel, message.data, message.length, CLOCK_NEVER, NULL);
        else if (result == -EAGAIN)
            result = io_read(task, relay->daemon, &stream, READ_MAX, CLOCK_NEVER, NULL);
    }
    if (result == -ENODATA || result == -ECONNRESET || result == -EMSGSIZE)
        channel_finish(relay->channel);
    buf_free(&stream);
    buf_free(&message);
}

static void relay_requests(struct task *task, struct relay *relay, const char *directory,
                           const struct buf *opening)
{
    struct buf stream = {0};
    struct buf message = {0};
    pack_text(&message, directory);
    term_stream_put(&stream, message.data, message.length);
    term_stream_put(&stream, opening->data, opening->length);
    while (io_write(task, relay->daemon, stream.data, stream.length, CLOCK_NEVER, NULL) == 0 &&
           channel_receive(task, relay->channel, &message, CLOCK_NEVER, NULL) == 0) {
        buf_truncate(&stream, 0);
        term_stream_put(&stream, message.data, message.length);
    }
    buf_free(&stream);
    buf_free(&message);
}

int terminals_serve(struct task *task, struct guest *guest, struct channel *channel,
                    const struct buf *opening, struct error *error)
{
    int fd = -1;
    int result = reach_daemon(task, guest, &fd, error);
    if (result < 0)
        return result;
    struct relay relay = {channel, io_adopt(task_loop(task), fd)};
    struct task_group *replies = task_group_new(task_loop(task));
    task_group_spawn(replies, relay_replies, &relay);
    relay_requests(task, &relay, guest->root, opening);
    task_group_close(task, replies);
    io_close(relay.daemon);
    return 0;
}
