#include "core/net/websocket.h"

#include "core/net/framing.h"
#include "core/net/peer.h"

#include <netinet/tcp.h>

enum {
    UNREAD_LIMIT = 1024 * 1024, /* past it the socket is not read, which holds the sender back */
    MESSAGE_OVERHEAD = 64,      /* so that empty messages count too */
    UNSENT_LIMIT = 32 * 1024,   /* in the kernel, where a key cannot overtake it */
    BATCH = 64 * 1024,          /* of frames, for one system call */
};

struct message {
    struct list_link link;
    struct buf bytes;
    bool is_text;
};

struct queue {
    struct list messages;
    size_t size;
};

struct websocket {
    uv_poll_t *poll; /* closed with the connection */
    int watched;     /* the events that `poll` waits for */
    struct transport transport;
    struct framing *framing;
    struct error failure; /* set once it has closed */
    bool is_mute;         /* sending has failed, but what the peer sent before is still read */
    struct condition changed;

    size_t message_limit;
    struct queue incoming;
    bool paused;

    struct queue outgoing;
    struct buf answer; /* the frame that a ping or a close is owed */
    bool owes_ping;
    struct buf frames;

    int64_t timeout_ms;
    int64_t heard_at;
    int64_t pinged_at; /* 0: no ping since it was last heard */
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

static void clear(struct queue *queue)
{
    struct buf bytes = {0};
    while (queue->messages.first)
        pop(queue, &bytes);
    buf_free(&bytes);
}

static bool is_open(const struct websocket *socket)
{
    return socket->failure.code == 0;
}

static void fail(struct websocket *socket, const char *reason)
{
    if (is_open(socket))
        error_format(&socket->failure, ECONNRESET, "%s", reason);
}

static void note_heard(struct websocket *socket)
{
    socket->heard_at = clock_ms();
    socket->pinged_at = 0;
}

static void take_message(struct websocket *socket, enum framing_kind kind, struct buf *message)
{
    if (kind == FRAMING_TEXT || kind == FRAMING_BINARY) {
        push(&socket->incoming, message, false);
        socket->paused |= socket->incoming.size > UNREAD_LIMIT;
    } else if (kind != FRAMING_PONG) {
        /* Only the last ping needs an answer, so a flood of them takes no memory. */
        buf_truncate(&socket->answer, 0);
        framing_write(socket->framing, kind == FRAMING_PING ? FRAMING_PONG : kind, message,
                      &socket->answer);
    }
    if (kind == FRAMING_CLOSE)
        fail(socket, "the connection closed");
}

static void read_frames(struct websocket *socket)
{
    struct buf *input = &socket->transport.input, message = {0};
    const int result = transport_read(&socket->transport);
    if (input->length > 0)
        note_heard(socket);
    int kind = 0;
    while (is_open(socket) &&
           (kind = framing_read(socket->framing, input, socket->message_limit, &message)) > 0)
        take_message(socket, kind, &message);
    buf_free(&message);
    if (kind == -EMSGSIZE)
        fail(socket, "a WebSocket message is too long");
    else if (kind != -EAGAIN || result < 0)
        fail(socket, "the connection closed");
}

static void make_frames(struct websocket *socket)
{
    struct buf bytes = {0};
    if (socket->owes_ping)
        framing_write(socket->framing, FRAMING_PING, &bytes, &socket->frames);
    socket->owes_ping = false;
    buf_append(&socket->frames, socket->answer.data, socket->answer.length);
    buf_truncate(&socket->answer, 0);
    while (socket->outgoing.messages.first && socket->frames.length < BATCH) {
        const bool is_text = pop(&socket->outgoing, &bytes);
        framing_write(socket->framing, is_text ? FRAMING_TEXT : FRAMING_BINARY, &bytes,
                      &socket->frames);
    }
    buf_free(&bytes);
}

static void write_frames(struct websocket *socket)
{
    int result = 0;
    while (!socket->is_mute && (result = transport_flush(&socket->transport)) == 0) {
        make_frames(socket);
        if (socket->frames.length == 0)
            break;
        transport_queue(&socket->transport, socket->frames.data, socket->frames.length);
        buf_truncate(&socket->frames, 0);
    }
    socket->is_mute |= result == -EPIPE;
    if (socket->is_mute) {
        clear(&socket->outgoing);
        buf_free(&socket->transport.unsent);
    }
}

static void on_poll(uv_poll_t *poll, int status, int events);

static void free_poll(uv_handle_t *poll)
{
    free(poll);
}

/* Sends what can be sent, and then waits for what is missing or lets go of the connection. */
static void advance(struct websocket *socket)
{
    if (socket->transport.fd < 0)
        return;
    write_frames(socket);
    const int wanted = (socket->paused ? 0 : UV_READABLE) |
                       (socket->transport.unsent.length > 0 ? UV_WRITABLE : 0);
    if (!is_open(socket)) {
        /* Done later, this would stop the watch on whatever has the descriptor's number by then. */
        uv_close((uv_handle_t *)socket->poll, free_poll);
        transport_close(&socket->transport);
    } else if (wanted != socket->watched) {
        uv_poll_start(socket->poll, wanted, on_poll);
    }
    if (!is_open(socket) || socket->watched & UV_WRITABLE)
        condition_signal(&socket->changed);
    socket->watched = wanted;
}

/* A reset is reported at once, while what came before it can still be read. */
static void on_poll(uv_poll_t *poll, int status, int events)
{
    struct websocket *socket = poll->data;
    if (status < 0)
        socket->watched = 0; /* libuv has stopped */
    if ((status < 0 || events & UV_READABLE) && !socket->paused)
        read_frames(socket);
    advance(socket);
    condition_signal(&socket->changed);
}

struct websocket *websocket_adopt(uv_loop_t *loop, struct peer *peer, bool is_client,
                                  int64_t timeout_ms)
{
    struct websocket *socket = MEM_NEW(struct websocket);
    socket->transport = peer_release(peer);
    socket->message_limit = is_client ? WEBSOCKET_MESSAGE_LIMIT : WEBSOCKET_STRANGER_LIMIT;
    socket->timeout_ms = timeout_ms;
    setsockopt(socket->transport.fd, IPPROTO_TCP, TCP_NOTSENT_LOWAT, &(int){UNSENT_LIMIT},
               sizeof(int));
    socket->poll = MEM_NEW(uv_poll_t);
    if (uv_poll_init(loop, socket->poll, socket->transport.fd) < 0)
        mem_exhausted();
    socket->poll->data = socket;
    socket->framing = framing_new(is_client);
    note_heard(socket);
    /* Frames may have come with the upgrade. */
    on_poll(socket->poll, 0, UV_READABLE);
    return socket;
}

void websocket_admit(struct websocket *socket)
{
    socket->message_limit = WEBSOCKET_MESSAGE_LIMIT;
}

void websocket_close(struct websocket *socket)
{
    if (!socket)
        return;
    fail(socket, "closed");
    advance(socket);
    framing_free(socket->framing);
    clear(&socket->incoming);
    clear(&socket->outgoing);
    buf_free(&socket->answer);
    buf_free(&socket->frames);
    free(socket);
}

/* Pings a quiet peer and drops one that stays quiet. Returns when to look again. */
static int64_t check_silence(struct websocket *socket)
{
    const int64_t now = clock_ms();
    const int64_t quiet_until = socket->heard_at + socket->timeout_ms / 2;
    if (now < quiet_until)
        return quiet_until;
    if (socket->pinged_at == 0) {
        socket->pinged_at = now;
        socket->owes_ping = true;
    }
    if (now >= socket->pinged_at + socket->timeout_ms)
        fail(socket, "the connection went silent");
    advance(socket);
    return socket->pinged_at + socket->timeout_ms;
}

int websocket_receive(struct task *task, struct websocket *socket, int64_t deadline,
                      struct buf *message, struct error *error)
{
    while (!socket->incoming.messages.first) {
        const int64_t next_check = is_open(socket) ? check_silence(socket) : 0;
        if (!is_open(socket))
            return error_from(error, &socket->failure);
        const int waited = condition_wait(task, &socket->changed, SMALLER(deadline, next_check));
        if (waited == -ECANCELED)
            return error_set(error, waited, "interrupted");
        if (!socket->incoming.messages.first && clock_ms() >= deadline)
            return error_set(error, ETIMEDOUT, "nothing arrived in time");
    }
    pop(&socket->incoming, message);
    if (socket->paused && socket->incoming.size <= UNREAD_LIMIT / 2) {
        socket->paused = false;
        note_heard(socket);
        advance(socket);
    }
    return 0;
}

void websocket_send(struct websocket *socket, const void *bytes, size_t length, bool is_text)
{
    if (!is_open(socket))
        return;
    struct buf copy = {0};
    buf_append(&copy, bytes, length);
    push(&socket->outgoing, &copy, is_text);
    if (!(socket->watched & UV_WRITABLE))
        advance(socket);
}

static size_t backlog_of(struct websocket *socket)
{
    return socket->outgoing.size + socket->transport.unsent.length;
}

int websocket_drain(struct task *task, struct websocket *socket, size_t backlog, int64_t deadline,
                    struct error *error)
{
    while (is_open(socket) && !socket->is_mute && backlog_of(socket) > backlog) {
        const int waited = condition_wait(task, &socket->changed, deadline);
        if (waited < 0)
            return error_set(error, waited, "the connection takes no more");
    }
    if (!is_open(socket))
        return error_from(error, &socket->failure);
    return socket->is_mute ? error_set(error, ECONNRESET, "the connection closed") : 0;
}
