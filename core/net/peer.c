#include "core/net/peer.h"

#include "core/net/resolve.h"

#include <netinet/tcp.h>
#include <openssl/err.h>
#include <openssl/ssl.h>
#include <poll.h>
#include <sys/socket.h>

enum { READ_SIZE = 48 * 1024, RECORD_SIZE = 16 * 1024 };

struct peer {
    struct io *io;
    SSL *tls; /* reads from memory, which peer_fill feeds, and writes to the socket */
    struct buf input;
};

struct peer *peer_new(uv_loop_t *loop, int fd)
{
    setsockopt(fd, IPPROTO_TCP, TCP_NODELAY, &(int){1}, sizeof(int));
    setsockopt(fd, SOL_SOCKET, SO_KEEPALIVE, &(int){1}, sizeof(int));
    struct peer *peer = MEM_NEW(struct peer);
    peer->io = io_adopt(loop, fd);
    return peer;
}

void peer_free(struct peer *peer)
{
    if (!peer)
        return;
    SSL_free(peer->tls);
    io_close(peer->io);
    buf_free(&peer->input);
    free(peer);
}

struct transport peer_release(struct peer *peer)
{
    const struct transport transport = {
        .fd = io_release(peer->io), .tls = peer->tls, .input = peer->input};
    if (transport.tls)
        SSL_set0_wbio(transport.tls, mem_require(BIO_new(BIO_s_mem())));
    free(peer);
    return transport;
}

static int await_connection(struct task *task, struct peer *peer, int64_t deadline)
{
    int code = 0;
    const int waited = io_wait_writable(task, peer->io, deadline);
    getsockopt(io_fd(peer->io), SOL_SOCKET, SO_ERROR, &code, &(socklen_t){sizeof code});
    return waited < 0 ? waited : -code;
}

int peer_connect(struct task *task, const char *address, uint16_t port, int64_t deadline,
                 struct peer **peer)
{
    union resolve_address to;
    if (resolve_numeric(address, port, &to) < 0)
        return -EINVAL;
    const int fd = socket(to.any.sa_family, SOCK_STREAM | SOCK_CLOEXEC | SOCK_NONBLOCK, 0);
    if (fd < 0)
        return -errno;
    struct peer *made = peer_new(task_loop(task), fd);
    int result = connect(fd, &to.any, sizeof to) == 0 ? 0 : -errno;
    if (result == -EINPROGRESS)
        result = await_connection(task, made, deadline);
    if (result == 0)
        *peer = made;
    else
        peer_free(made);
    return result;
}

/* Makes room only once there is something to read, so that a quiet connection holds none. */
static int receive(struct task *task, struct peer *peer, struct buf *out, int64_t deadline)
{
    for (;;) {
        if (peer->input.length == 0)
            buf_free(&peer->input);
        const int waited = io_wait_readable(task, peer->io, deadline);
        if (waited < 0)
            return waited;
        const ssize_t got = recv(io_fd(peer->io), buf_reserve(out, READ_SIZE), READ_SIZE, 0);
        if (got >= 0) {
            buf_commit(out, (size_t)got);
            return got > 0 ? 0 : -ENODATA;
        }
        if (errno != EAGAIN && errno != EINTR)
            return -ECONNRESET;
    }
}

static void hand_to_tls(struct peer *peer, struct buf *bytes)
{
    if (bytes->length > 0)
        BIO_write(SSL_get_rbio(peer->tls), bytes->data, (int)bytes->length);
    buf_free(bytes);
}

/* Does what TLS needs after a call that returned `outcome`, so that the call can be made again. */
static int serve_tls(struct task *task, struct peer *peer, int outcome, int64_t deadline)
{
    const int need = SSL_get_error(peer->tls, outcome);
    if (need == SSL_ERROR_WANT_WRITE)
        return io_wait_writable(task, peer->io, deadline);
    if (need != SSL_ERROR_WANT_READ)
        return need == SSL_ERROR_ZERO_RETURN ? -ENODATA : -ECONNRESET;
    struct buf bytes = {0};
    const int result = receive(task, peer, &bytes, deadline);
    hand_to_tls(peer, &bytes);
    return result;
}

int peer_start_tls(struct task *task, struct peer *peer, SSL *tls, int64_t deadline,
                   struct error *error)
{
    peer->tls = tls;
    SSL_set_bio(tls, mem_require(BIO_new(BIO_s_mem())),
                mem_require(BIO_new_socket(io_fd(peer->io), BIO_NOCLOSE)));
    SSL_set_mode(tls, SSL_MODE_RELEASE_BUFFERS);
    SSL_set_options(tls, SSL_OP_NO_RENEGOTIATION);
    hand_to_tls(peer, &peer->input);
    int result = 0;
    while (result == 0) {
        ERR_clear_error();
        const int outcome = SSL_do_handshake(tls);
        if (outcome == 1)
            return 0;
        result = serve_tls(task, peer, outcome, deadline);
    }
    const long doubt = SSL_get_verify_result(tls);
    if (doubt != X509_V_OK)
        return error_set(error, EKEYREJECTED,
                         "its certificate is not trusted (%s): see the provider's ca_file",
                         X509_verify_cert_error_string(doubt));
    return error_set(error, ECONNRESET, "the TLS handshake failed");
}

struct buf *peer_input(struct peer *peer)
{
    return &peer->input;
}

int peer_fill(struct task *task, struct peer *peer, int64_t deadline)
{
    if (!peer->tls)
        return receive(task, peer, &peer->input, deadline);
    const size_t before = peer->input.length;
    int result = 0;
    while (result == 0) {
        ERR_clear_error();
        const int got = SSL_read(peer->tls, buf_reserve(&peer->input, RECORD_SIZE), RECORD_SIZE);
        if (got > 0)
            buf_commit(&peer->input, (size_t)got);
        else if (peer->input.length > before)
            break;
        else
            result = serve_tls(task, peer, got, deadline);
    }
    return result;
}

int peer_read_until(struct task *task, struct peer *peer, struct reader *reader,
                    enum reader_stage stage, int64_t deadline, struct error *error)
{
    int result = 0;
    while (result == 0 && reader_stage(reader) < stage) {
        if (peer->input.length == 0 && (result = peer_fill(task, peer, deadline)) < 0)
            return error_set(error, result, "the connection ended or fell silent");
        size_t used = 0;
        result = reader_feed(reader, &peer->input, &used, NULL, error);
        buf_consume(&peer->input, used);
    }
    return result;
}

bool peer_is_quiet(const struct peer *peer)
{
    struct pollfd ready = {.fd = io_fd(peer->io), .events = POLLIN};
    return peer->input.length == 0 && poll(&ready, 1, 0) == 0 &&
           !(peer->tls && (SSL_get_shutdown(peer->tls) || SSL_has_pending(peer->tls)));
}

int peer_write(struct task *task, struct peer *peer, const void *bytes, size_t length)
{
    if (!peer->tls || length == 0)
        return io_write(task, peer->io, bytes, length, CLOCK_NEVER, NULL);
    int result = 0;
    while (result == 0) {
        ERR_clear_error();
        const int outcome = SSL_write(peer->tls, bytes, (int)length);
        if (outcome > 0)
            break;
        result = SSL_get_error(peer->tls, outcome) == SSL_ERROR_WANT_WRITE
                     ? io_wait_writable(task, peer->io, CLOCK_NEVER)
                     : -EPIPE;
    }
    return result;
}

void peer_finish(struct peer *peer)
{
    if (peer->tls && SSL_is_init_finished(peer->tls))
        SSL_shutdown(peer->tls);
    shutdown(io_fd(peer->io), SHUT_WR);
}

struct flow {
    struct peer *from;
    struct peer *to;
    struct task_group *both;
};

static void pass(struct task *task, void *argument)
{
    const struct flow *flow = argument;
    struct buf *input = &flow->from->input;
    int result = 0;
    while (result == 0 && (result = peer_write(task, flow->to, input->data, input->length)) == 0) {
        buf_consume(input, input->length);
        result = peer_fill(task, flow->from, CLOCK_NEVER);
    }
    /* A peer that takes no more may still have something to say. */
    if (result == -ENODATA)
        peer_finish(flow->to);
    else if (result == -ECONNRESET && input->length == 0)
        task_group_cancel(flow->both);
}

void peer_join(struct task *task, struct peer *a, struct peer *b)
{
    struct task_group *both = task_group_new(task_loop(task));
    struct flow flows[] = {{a, b, both}, {b, a, both}};
    for (size_t i = 0; i < COUNT_OF(flows); i++)
        task_group_spawn(both, pass, &flows[i]);
    task_group_wait(task, both, 0, CLOCK_NEVER);
    task_group_close(task, both);
}
