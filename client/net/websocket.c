#include "client/net/websocket.h"

#include "client/net/dialer.h"
#include "core/base/text.h"

#include <fcntl.h>
#include <netinet/tcp.h>
#include <string.h>

enum {
    UNREAD_LIMIT = 1024 * 1024, /* past it the socket is not read, which holds the sender back */
    MESSAGE_OVERHEAD = 64,      /* so that empty messages count too */
    UNSENT_LIMIT = 32 * 1024,   /* in the kernel, where a key cannot overtake it */
    URL_LIMIT = 2000,           /* the library cuts a longer one */
};

struct message {
    struct list_link link;
    struct buf bytes; /* outgoing ones start with LWS_PRE bytes of room */
    bool is_text;
};

struct queue {
    struct list messages;
    size_t size;
};

struct websocket {
    struct lws *wsi; /* NULL once it has closed */
    const char *bearer;
    int status;
    struct error failure;
    struct condition changed;
    struct buf arriving;
    struct queue incoming;
    struct queue outgoing;
    bool paused;
    int64_t patience_ms;
    int64_t heard_at;
    int64_t pinged_at; /* 0: no ping since it was last heard */
    bool owes_ping;
};

static void push(struct queue *queue, struct buf *bytes, bool is_text)
{
    struct message *message = MEM_NEW(struct message);
    *message = (struct message){.bytes = *bytes, .is_text = is_text};
    *bytes = (struct buf){0};
    list_append(&queue->messages, &message->link);
    queue->size += message->bytes.length + MESSAGE_OVERHEAD;
}

/* Replaces `bytes`; returns whether it is text. */
static bool pop(struct queue *queue, struct buf *bytes)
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

static void note_closed(struct websocket *socket, int code, const char *reason)
{
    if (socket->failure.code == 0)
        error_format(&socket->failure, code, "%s", reason);
    if (socket->wsi)
        lws_set_opaque_user_data(socket->wsi, NULL);
    socket->wsi = NULL;
    condition_signal(&socket->changed);
}

static int on_piece(struct websocket *socket, const void *bytes, size_t length)
{
    note_heard(socket);
    if (socket->arriving.length + length > WEBSOCKET_MESSAGE_LIMIT) {
        note_closed(socket, -ECONNRESET, "a WebSocket message passed the limit of 16 MiB");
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

static int add_bearer(const struct websocket *socket, struct lws *wsi, uint8_t **at, size_t room)
{
    if (!socket->bearer)
        return 0;
    char *value = mem_format("Bearer %s", socket->bearer);
    const int failed =
        lws_add_http_header_by_name(wsi, (const uint8_t *)"Authorization:", (const uint8_t *)value,
                                    (int)strlen(value), at, *at + room);
    free(value);
    return failed;
}

static void on_established(struct websocket *socket)
{
    const int fd = lws_get_socket_fd(socket->wsi);
    setsockopt(fd, IPPROTO_TCP, TCP_NODELAY, &(int){1}, sizeof(int));
    setsockopt(fd, IPPROTO_TCP, TCP_NOTSENT_LOWAT, &(int){UNSENT_LIMIT}, sizeof(int));
    fcntl(fd, F_SETFD, FD_CLOEXEC);
    socket->status = 101;
    note_heard(socket);
    condition_signal(&socket->changed);
}

static void on_refused(struct websocket *socket, struct lws *wsi, const char *reason)
{
    const int status = (int)lws_http_client_http_response(wsi);
    if (status >= 300)
        socket->status = status;
    reason = reason ? reason : "the connection failed";
    note_closed(socket, strstr(reason, "cert") ? ROUTE_UNTRUSTED : ROUTE_NOT_SENT, reason);
}

static int on_event(struct lws *wsi, enum lws_callback_reasons reason, void *user, void *in,
                    size_t length)
{
    (void)user;
    struct websocket *socket = wsi ? lws_get_opaque_user_data(wsi) : NULL;
    if (!socket)
        return 0;
    switch (reason) {
    case LWS_CALLBACK_CLIENT_APPEND_HANDSHAKE_HEADER:
        return add_bearer(socket, wsi, in, length);
    case LWS_CALLBACK_CLIENT_ESTABLISHED:
        on_established(socket);
        return 0;
    case LWS_CALLBACK_CLIENT_CONNECTION_ERROR:
        on_refused(socket, wsi, in);
        return 0;
    case LWS_CALLBACK_CLIENT_RECEIVE:
        return on_piece(socket, in, length);
    case LWS_CALLBACK_CLIENT_RECEIVE_PONG:
        note_heard(socket);
        return 0;
    case LWS_CALLBACK_CLIENT_WRITEABLE:
        return on_writable(socket);
    case LWS_CALLBACK_CLIENT_CLOSED:
    case LWS_CALLBACK_WSI_DESTROY:
        note_closed(socket, socket->status ? -ECONNRESET : ROUTE_NOT_SENT, "the connection closed");
        return 0;
    default:
        return 0;
    }
}

static void hang_up(struct websocket *socket, int code, const char *reason)
{
    struct lws *wsi = socket->wsi;
    note_closed(socket, code, reason);
    if (wsi)
        lws_set_timeout(wsi, PENDING_TIMEOUT_USER_OK, LWS_TO_KILL_SYNC);
}

static void try_address(struct task *task, struct websocket *socket,
                        struct lws_client_connect_info *info, int64_t deadline)
{
    socket->failure.code = 0;
    info->opaque_user_data = socket;
    struct lws *wsi = lws_client_connect_via_info(info);
    if (!wsi)
        note_closed(socket, ROUTE_NOT_SENT, "cannot connect");
    socket->wsi = socket->failure.code == 0 ? wsi : NULL;
    while (socket->wsi && socket->status == 0) {
        const int waited = condition_wait(task, &socket->changed, deadline);
        if (waited == -ECANCELED)
            hang_up(socket, waited, "interrupted");
        else if (waited < 0)
            hang_up(socket, ROUTE_SILENT, "the connection timed out");
    }
}

static int dial(struct task *task, struct dialer *dialer, const struct route *route,
                const struct url *url, struct websocket *socket, struct error *error)
{
    const bool secure = text_equals(url->scheme, "https");
    char *authority = url_authority(url);
    struct lws_client_connect_info info = {
        .address = url->host,
        .port = url->port,
        .path = url->target,
        .host = secure && url->port == 443 ? url->host : authority,
        .ssl_connection = LCCSCF_HTTP_NO_FOLLOW_REDIRECT | (secure ? LCCSCF_USE_SSL : 0),
        .alpn = "http/1.1",
    };
    struct strings addresses = {0};
    int result = dialer_prepare(task, dialer, on_event, route, &info, &addresses, error);
    const int64_t deadline = clock_ms() + route->patience_ms;
    for (size_t i = 0; result == 0 && socket->status == 0; i++) {
        info.address = addresses.items[i];
        try_address(task, socket, &info, deadline);
        if (socket->status == 0 &&
            (socket->failure.code != ROUTE_NOT_SENT || i + 1 == addresses.count))
            result = error_from(error, &socket->failure);
    }
    strings_free(&addresses);
    free(authority);
    return result;
}

int websocket_dial(struct task *task, struct dialer *dialer, const struct route *route,
                   struct websocket **socket, int *status, struct error *error)
{
    struct websocket *dialed = MEM_NEW(struct websocket);
    dialed->bearer = route->bearer;
    dialed->patience_ms = route->patience_ms;
    struct url url;
    int result = url_parse(route->url, &url, error);
    if (result == 0 && strlen(url.target) > URL_LIMIT)
        result = error_set(error, ENAMETOOLONG, "a WebSocket's URL may have %d bytes", URL_LIMIT);
    if (result == 0)
        result = dial(task, dialer, route, &url, dialed, error);
    url_free(&url);
    dialed->bearer = NULL;
    *status = dialed->status;
    *socket = result == 0 && *status == 101 ? dialed : NULL;
    if (!*socket)
        websocket_close(dialed);
    return result;
}

void websocket_close(struct websocket *socket)
{
    if (!socket)
        return;
    hang_up(socket, -ECONNRESET, "closed");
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
        hang_up(socket, -ECONNRESET, "the connection went silent");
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
