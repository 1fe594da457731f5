#include "core/net/websocket.h"

#include "core/net/websocket_state.h"

#include <fcntl.h>
#include <netinet/tcp.h>

enum {
    UNREAD_LIMIT = 1024 * 1024, /* past it the socket is not read, which holds the sender back */
    MESSAGE_OVERHEAD = 64,      /* so that empty messages count too */
    UNSENT_LIMIT = 32 * 1024,   /* in the kernel, where a key cannot overtake it */
};

struct message {
    struct list_link link;
    struct buf bytes; /* outgoing ones start with LWS_PRE bytes of room */
    bool is_text;
};

static void push(struct websocket_queue *queue, struct buf *bytes, bool is_text)
{
    struct message *message = MEM_NEW(struct message);
    *message = (struct message){.bytes = *bytes, .is_text = is_text};
    *bytes = (struct buf){0};
    list_append(&queue->messages, &message->link);
    queue->size += message->bytes.length + MESSAGE_OVERHEAD;
}

/* Replaces `bytes`; returns whether it is text. */
static bool pop(struct websocket_queue *queue, struct buf *bytes)
{
    struct message *message = CONTAINER_OF(list_shift(&queue->messages), struct message, link);
    const bool is_text = message->is_text;
    queue->size -= message->bytes.length + MESSAGE_OVERHEAD;
    buf_free(bytes);
    *bytes = message->bytes;
    free(message);
    return is_text;
}

static void note_heard(struct websocket *socket)
{
    socket->heard_at = clock_ms();
    socket->pinged_at = 0;
}

void websocket_note_closed(struct websocket *socket, int code, const char *reason)
{
    if (socket->failure.code == 0)
        error_format(&socket->failure, code, "%s", reason);
    websocket_unguard_reset(socket);
    if (socket->wsi)
        lws_set_opaque_user_data(socket->wsi, NULL);
    socket->wsi = NULL;
    condition_signal(&socket->changed);
}

static int on_piece(struct websocket *socket, const void *bytes, size_t length)
{
    note_heard(socket);
    if (socket->arriving.length + length > socket->message_limit) {
        websocket_note_closed(socket, -ECONNRESET, "a WebSocket message is too long");
        return -1;
    }
    buf_append(&socket->arriving, bytes, length);
    if (!lws_is_final_fragment(socket->wsi) || lws_remaining_packet_payload(socket->wsi) > 0)
        return 0;
    push(&socket->incoming, &socket->arriving, false);
    condition_signal(&socket->changed);
    if (socket->incoming.size > UNREAD_LIMIT && !socket->paused) {
        socket->paused = true;
        lws_rx_flow_control(socket->wsi, 0);
    }
    return 0;
}

static int on_writable(struct websocket *socket)
{
    struct buf bytes = {0};
    int written = 0;
    if (socket->owes_ping) {
        socket->owes_ping = false;
        written =
            lws_write(socket->wsi, buf_reserve(&bytes, LWS_PRE + 1) + LWS_PRE, 0, LWS_WRITE_PING);
    }
    while (written >= 0 && socket->outgoing.messages.first && !lws_send_pipe_choked(socket->wsi)) {
        const bool is_text = pop(&socket->outgoing, &bytes);
        written = lws_write(socket->wsi, bytes.data + LWS_PRE, bytes.length - LWS_PRE,
                            is_text ? LWS_WRITE_TEXT : LWS_WRITE_BINARY);
    }
    buf_free(&bytes);
    if (socket->outgoing.messages.first)
        lws_callback_on_writable(socket->wsi);
    condition_signal(&socket->changed);
    return written < 0 ? -1 : 0;
}

void websocket_note_open(struct websocket *socket)
{
    const int fd = lws_get_socket_fd(socket->wsi);
    setsockopt(fd, IPPROTO_TCP, TCP_NODELAY, &(int){1}, sizeof(int));
    setsockopt(fd, IPPROTO_TCP, TCP_NOTSENT_LOWAT, &(int){UNSENT_LIMIT}, sizeof(int));
    fcntl(fd, F_SETFD, FD_CLOEXEC);
    websocket_guard_reset(socket);
    socket->status = 101;
    note_heard(socket);
    condition_signal(&socket->changed);
}

int websocket_on_event(struct lws *wsi, enum lws_callback_reasons reason, void *user, void *in,
                       size_t length)
{
    (void)user;
    if (reason == LWS_CALLBACK_WSI_DESTROY)
        hub_release(wsi);
    struct websocket *socket = wsi ? lws_get_opaque_user_data(wsi) : NULL;
    if (!socket)
        return websocket_server_event(wsi, reason);
    switch (reason) {
    case LWS_CALLBACK_RECEIVE:
    case LWS_CALLBACK_CLIENT_RECEIVE:
        return on_piece(socket, in, length);
    case LWS_CALLBACK_RECEIVE_PONG:
    case LWS_CALLBACK_CLIENT_RECEIVE_PONG:
        note_heard(socket);
        return 0;
    case LWS_CALLBACK_SERVER_WRITEABLE:
    case LWS_CALLBACK_CLIENT_WRITEABLE:
        return on_writable(socket);
    case LWS_CALLBACK_CLOSED:
    case LWS_CALLBACK_CLIENT_CLOSED:
    case LWS_CALLBACK_WSI_DESTROY:
        websocket_note_closed(socket, socket->status ? -ECONNRESET : ROUTE_NOT_SENT,
                              "the connection closed");
        return 0;
    default:
        return websocket_dial_event(socket, wsi, reason, in, length);
    }
}

void websocket_hang_up(struct websocket *socket, int code, const char *reason)
{
    struct lws *wsi = socket->wsi;
    websocket_note_closed(socket, code, reason);
    if (wsi)
        lws_set_timeout(wsi, PENDING_TIMEOUT_USER_OK, LWS_TO_KILL_SYNC);
}

void websocket_close(struct websocket *socket)
{
    if (!socket)
        return;
    websocket_hang_up(socket, -ECONNRESET, "closed");
    while (socket->incoming.messages.first)
        pop(&socket->incoming, &socket->arriving);
    while (socket->outgoing.messages.first)
        pop(&socket->outgoing, &socket->arriving);
    buf_free(&socket->arriving);
    free(socket);
}

/* Pings a quiet peer and drops one that stays quiet. Returns when to look again. */
static int64_t check_silence(struct websocket *socket)
{
    const int64_t now = clock_ms();
    const int64_t quiet_until = socket->heard_at + socket->patience_ms / 2;
    if (now < quiet_until)
        return quiet_until;
    if (socket->pinged_at == 0) {
        socket->pinged_at = now;
        socket->owes_ping = true;
        lws_callback_on_writable(socket->wsi);
    }
    if (now >= socket->pinged_at + socket->patience_ms)
        websocket_hang_up(socket, -ECONNRESET, "the connection went silent");
    return socket->pinged_at + socket->patience_ms;
}

int websocket_receive(struct task *task, struct websocket *socket, int64_t deadline,
                      struct buf *message, struct error *error)
{
    while (!socket->incoming.messages.first) {
        const int64_t next_check = socket->wsi ? check_silence(socket) : 0;
        if (!socket->wsi)
            return error_from(error, &socket->failure);
        const int waited = condition_wait(task, &socket->changed, SMALLER(deadline, next_check));
        if (waited == -ECANCELED)
            return error_set(error, waited, "interrupted");
        if (!socket->incoming.messages.first && clock_ms() >= deadline)
            return error_set(error, ETIMEDOUT, "nothing arrived in time");
    }
    pop(&socket->incoming, message);
    if (socket->paused && socket->wsi && socket->incoming.size <= UNREAD_LIMIT / 2) {
        socket->paused = false;
        note_heard(socket);
        lws_rx_flow_control(socket->wsi, 1);
    }
    return 0;
}

void websocket_send(struct websocket *socket, const void *bytes, size_t length, bool is_text)
{
    if (!socket->wsi)
        return;
    struct buf padded = {0};
    buf_reserve(&padded, LWS_PRE + length);
    buf_commit(&padded, LWS_PRE);
    buf_append(&padded, bytes, length);
    push(&socket->outgoing, &padded, is_text);
    lws_callback_on_writable(socket->wsi);
}

int websocket_drain(struct task *task, struct websocket *socket, size_t backlog, int64_t deadline,
                    struct error *error)
{
    while (socket->wsi && socket->outgoing.size > backlog) {
        const int waited = condition_wait(task, &socket->changed, deadline);
        if (waited < 0)
            return error_set(error, waited, "the connection takes no more");
    }
    return socket->wsi ? 0 : error_from(error, &socket->failure);
}
