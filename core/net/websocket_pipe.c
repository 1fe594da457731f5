#include "core/net/websocket_pipe.h"

enum { BACKLOG = 16 * 1024, PIECE = 64 * 1024, CLOSING_MS = 1000 };

struct socket_pipe {
    struct byte_pipe pipe;
    struct websocket *socket;
    struct buf message;
    int64_t *goodbye_at;
};

static int read_message(struct task *task, struct byte_pipe *pipe, struct buf *out,
                        int64_t deadline, struct error *error)
{
    struct socket_pipe *own = CONTAINER_OF(pipe, struct socket_pipe, pipe);
    const int result = websocket_receive(task, own->socket, deadline, &own->message, error);
    if (result < 0)
        return result;
    if (own->message.length == 0 && own->goodbye_at)
        *own->goodbye_at = clock_ms();
    buf_append(out, own->message.data, own->message.length);
    return own->message.length > 0 ? 0 : error_set(error, ENODATA, "the other end has shut down");
}

static int write_messages(struct task *task, struct byte_pipe *pipe, const void *bytes,
                          size_t length, int64_t deadline, struct error *error)
{
    struct socket_pipe *own = CONTAINER_OF(pipe, struct socket_pipe, pipe);
    for (size_t at = 0; at < length; at += PIECE)
        websocket_send(own->socket, (const char *)bytes + at, SMALLER(length - at, PIECE), false);
    return websocket_drain(task, own->socket, BACKLOG, deadline, error);
}

static void close_socket(struct task *task, struct byte_pipe *pipe)
{
    struct socket_pipe *own = CONTAINER_OF(pipe, struct socket_pipe, pipe);
    task_shield(task);
    websocket_drain(task, own->socket, 0, clock_ms() + CLOSING_MS, NULL);
    task_unshield(task);
    websocket_close(own->socket);
    buf_free(&own->message);
    free(own);
}

struct byte_pipe *websocket_pipe(struct websocket *socket, int64_t *goodbye_at)
{
    struct socket_pipe *own = MEM_NEW(struct socket_pipe);
    own->pipe = (struct byte_pipe){read_message, write_messages, close_socket};
    own->socket = socket;
    own->goodbye_at = goodbye_at;
    return &own->pipe;
}
