#include "guest/terminals/old_daemon.h"

#include "core/base/path.h"
#include "core/base/unix_socket.h"
#include "guest/terminals/connection.h"

#include <sys/socket.h>

enum { READ_MAX = 64 * 1024, HEARD_MS = 10000 };

/* NULL if nobody listens. */
static struct io *connect_to(const struct daemon *daemon)
{
    char *path = path_join(daemon->runtime_dir, DAEMON_FIRST_SOCKET);
    int fd = -1;
    const int result = unix_socket_connect(path, &fd, NULL);
    free(path);
    return result == 0 ? io_adopt(daemon->loop, fd) : NULL;
}

void old_daemon_note_heard(struct old_daemon *old_daemon)
{
    old_daemon->is_heard = true;
    condition_signal(&old_daemon->heard);
}

void old_daemon_await(struct task *task, struct old_daemon *old_daemon)
{
    const int64_t deadline = clock_ms() + HEARD_MS;
    while (!old_daemon->is_heard && condition_wait(task, &old_daemon->heard, deadline) == 0)
        continue;
    old_daemon->is_heard = true;
}

/* It does not say since when a terminal has been as it is, so that is noted here. */
static void stamp(struct term_list *list, const struct term_list *before)
{
    for (size_t i = 0; i < list->count; i++) {
        struct term_status *status = &list->items[i];
        const struct term_status *old = term_list_find(before, status->id);
        const bool is_same = old && old->state == status->state && old->alerts == status->alerts;
        status->since = is_same ? old->since : clock_wall_ms();
    }
}

static bool take_list(struct daemon *daemon, const struct buf *message)
{
    struct unpack in = unpack_start(message->data, message->length);
    struct term_list list = {0};
    if (unpack_number(&in) == TERM_ROSTER && term_unpack_list(&in, &list))
        stamp(&list, &daemon->old_daemon.list);
    free(daemon->old_daemon.list.items);
    daemon->old_daemon.list = list;
    old_daemon_note_heard(&daemon->old_daemon);
    connection_roster_changed(daemon);
    return list.count > 0;
}

void old_daemon_follow(struct task *task, struct daemon *daemon)
{
    struct io *io = connect_to(daemon);
    struct buf request = {0};
    struct buf stream = {0};
    struct buf message = {0};
    term_stream_put(&request, (const uint8_t[]){0}, 1); /* no folder to start programs in */
    term_stream_put(&request, (const uint8_t[]){TERM_LIST, TERM_VERSION}, 2);
    while (io && io_write(task, io, request.data, request.length, CLOCK_NEVER, NULL) == 0) {
        while (term_stream_take(&stream, &message) == -EAGAIN &&
               io_read(task, io, &stream, READ_MAX, CLOCK_NEVER, NULL) == 0)
            continue;
        if (!take_list(daemon, &message))
            break;
        buf_truncate(&message, 0);
        buf_truncate(&request, 0);
        term_stream_put(&request, (const uint8_t[]){TERM_ACK}, 1);
    }
    take_list(daemon, &(struct buf){0});
    io_close(io);
    buf_free(&request);
    buf_free(&stream);
    buf_free(&message);
}

struct way {
    struct io *from;
    struct io *to;
};

static void pump(struct task *task, void *argument)
{
    const struct way *way = argument;
    struct buf bytes = {0};
    while (io_read(task, way->from, &bytes, READ_MAX, CLOCK_NEVER, NULL) == 0 &&
           io_write(task, way->to, bytes.data, bytes.length, CLOCK_NEVER, NULL) == 0)
        buf_truncate(&bytes, 0);
    shutdown(io_fd(way->to), SHUT_RDWR);
    buf_free(&bytes);
}

void old_daemon_relay(struct task *task, const struct daemon *daemon, struct io *client,
                      const struct buf *first)
{
    struct io *old_daemon = connect_to(daemon);
    if (old_daemon &&
        io_write(task, old_daemon, first->data, first->length, CLOCK_NEVER, NULL) == 0) {
        struct task_group *replies = task_group_new(task_loop(task));
        task_group_spawn(replies, pump, &(struct way){old_daemon, client});
        pump(task, &(struct way){client, old_daemon});
        task_group_close(task, replies);
    }
    io_close(old_daemon);
}
