#include "local/http/websocket.h"

#include <string.h>
#include <sys/socket.h>
#include <wslay/wslay.h>

enum { READ_SIZE = 64 * 1024, GOODBYE_TIMEOUT_MS = 2000 };

/* wslay works on these buffers alone, so all waiting happens outside it. */
struct websocket {
    struct io *io;
    wslay_event_context_ptr wslay;
    struct buf input;
    struct buf output;
    struct buf messages; /* each ends with a NUL */
    size_t handed_out;
};

static ssize_t give_input(wslay_event_context_ptr wslay, uint8_t *bytes, size_t size, int flags,
                          void *argument)
{
    (void)flags;
    struct websocket *socket = argument;
    const size_t length = SMALLER(size, socket->input.length);
    if (length == 0) {
        wslay_event_set_error(wslay, WSLAY_ERR_WOULDBLOCK);
        return -1;
    }
    memcpy(bytes, socket->input.data, length);
    buf_consume(&socket->input, length);
    return (ssize_t)length;
}

static ssize_t take_output(wslay_event_context_ptr wslay, const uint8_t *bytes, size_t length,
                           int flags, void *argument)
{
    (void)wslay, (void)flags;
    buf_append(&((struct websocket *)argument)->output, bytes, length);
    return (ssize_t)length;
}

static void take_message(wslay_event_context_ptr wslay,
                         const struct wslay_event_on_msg_recv_arg *message, void *argument)
{
    (void)wslay;
    struct websocket *socket = argument;
    if (message->opcode != WSLAY_TEXT_FRAME || message->msg_length == 0)
        return;
    const size_t length = strnlen((const char *)message->msg, message->msg_length);
    buf_append(&socket->messages, message->msg, length);
    buf_append_byte(&socket->messages, '\0');
}

struct websocket *websocket_new(struct io *io, const void *early, size_t early_size)
{
    static const struct wslay_event_callbacks callbacks = {
        .recv_callback = give_input,
        .send_callback = take_output,
        .on_msg_recv_callback = take_message,
    };
    struct websocket *socket = MEM_NEW(struct websocket);
    socket->io = io;
    buf_append(&socket->input, early, early_size);
    if (wslay_event_context_server_init(&socket->wslay, &callbacks, socket) != 0)
        mem_exhausted();
    wslay_event_config_set_max_recv_msg_length(socket->wslay, WEBSOCKET_MESSAGE_LIMIT);
    return socket;
}

/* Output leaves the buffer as it is sent, so any task may do this, and may give up half way. */
static int flush(struct task *task, struct websocket *socket, int64_t deadline)
{
    if (wslay_event_send(socket->wslay) != 0)
        return -EPIPE;
    while (socket->output.length > 0) {
        const ssize_t put =
            send(io_fd(socket->io), socket->output.data, socket->output.length, MSG_NOSIGNAL);
        if (put >= 0) {
            buf_consume(&socket->output, (size_t)put);
            continue;
        }
        if (errno != EAGAIN)
            return -EPIPE;
        const int waited =
            clock_ms() < deadline ? io_wait_writable(task, socket->io, deadline) : -ETIMEDOUT;
        if (waited < 0)
            return waited;
    }
    return 0;
}

/* For the receiving task, which must not wait on a peer that is itself busy sending. */
static int flush_what_fits(struct task *task, struct websocket *socket)
{
    const int result = flush(task, socket, 0);
    return result == -ETIMEDOUT ? 0 : result;
}

int websocket_receive(struct task *task, struct websocket *socket, int64_t deadline,
                      const char **text)
{
    buf_consume(&socket->messages, socket->handed_out);
    socket->handed_out = 0;
    while (socket->messages.length == 0) {
        int result = wslay_event_want_read(socket->wslay) ? 0 : -EPIPE;
        if (result == 0 && socket->input.length == 0)
            result = io_read(task, socket->io, &socket->input, READ_SIZE, deadline, NULL);
        if (result == 0)
            result = wslay_event_recv(socket->wslay) == 0 ? flush_what_fits(task, socket) : -EPROTO;
        if (result < 0)
            return result;
    }
    *text = (const char *)socket->messages.data;
    socket->handed_out = strlen(*text) + 1;
    return 0;
}

int websocket_send(struct task *task, struct websocket *socket, const char *text, size_t length)
{
    const struct wslay_event_msg message = {WSLAY_TEXT_FRAME, (const uint8_t *)text, length};
    return wslay_event_queue_msg(socket->wslay, &message) == 0 ? flush(task, socket, CLOCK_NEVER)
                                                               : -EPIPE;
}

int websocket_probe(struct task *task, struct websocket *socket)
{
    const struct wslay_event_msg ping = {.opcode = WSLAY_PING};
    return wslay_event_queue_msg(socket->wslay, &ping) == 0 ? flush_what_fits(task, socket)
                                                            : -EPIPE;
}

/* Closing with input unread sends a reset, which could cost the peer our last messages. */
static void await_peer_close(struct task *task, struct websocket *socket, int64_t deadline)
{
    shutdown(io_fd(socket->io), SHUT_WR);
    while (clock_ms() < deadline &&
           io_read(task, socket->io, &socket->input, READ_SIZE, deadline, NULL) == 0)
        buf_truncate(&socket->input, 0);
}

void websocket_close(struct task *task, struct websocket *socket)
{
    const int64_t deadline = clock_ms() + GOODBYE_TIMEOUT_MS;
    const uint16_t code =
        task_is_cancelled(task) ? WSLAY_CODE_GOING_AWAY : WSLAY_CODE_NORMAL_CLOSURE;
    wslay_event_queue_close(socket->wslay, code, NULL, 0);
    if (flush(task, socket, deadline) == 0)
        await_peer_close(task, socket, deadline);
    wslay_event_context_free(socket->wslay);
    io_close(socket->io);
    buf_free(&socket->input);
    buf_free(&socket->output);
    buf_free(&socket->messages);
    free(socket);
}
