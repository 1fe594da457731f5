#include "core/net/transport.h"

#include "core/base/file.h"

#include <limits.h>
#include <openssl/err.h>
#include <openssl/ssl.h>
#include <sys/socket.h>

enum { READ_SIZE = 128 * 1024, RECORD_SIZE = 16 * 1024 };

static void take_ciphertext(struct transport *transport)
{
    BIO *written = SSL_get_wbio(transport->tls);
    const size_t size = BIO_ctrl_pending(written);
    if (size > 0 && BIO_read(written, buf_reserve(&transport->unsent, size), (int)size) > 0)
        buf_commit(&transport->unsent, size);
}

static int decrypt(struct transport *transport)
{
    struct buf *input = &transport->input;
    int got = 0;
    ERR_clear_error();
    while ((got = SSL_read(transport->tls, buf_reserve(input, RECORD_SIZE), RECORD_SIZE)) > 0)
        buf_commit(input, (size_t)got);
    const int need = SSL_get_error(transport->tls, got);
    take_ciphertext(transport);
    return need == SSL_ERROR_WANT_READ ? 0 : need == SSL_ERROR_ZERO_RETURN ? -ENODATA : -ECONNRESET;
}

int transport_read(struct transport *transport)
{
    uint8_t *space = buf_reserve(&transport->input, READ_SIZE);
    const ssize_t got = recv(transport->fd, space, READ_SIZE, MSG_DONTWAIT);
    const int result = got == 0                                       ? -ENODATA
                       : got > 0 || errno == EAGAIN || errno == EINTR ? 0
                                                                      : -ECONNRESET;
    if (got > 0 && transport->tls)
        BIO_write(SSL_get_rbio(transport->tls), space, (int)got);
    else if (got > 0)
        buf_commit(&transport->input, (size_t)got);
    const int decrypted = transport->tls ? decrypt(transport) : 0;
    return result < 0 ? result : decrypted;
}

void transport_queue(struct transport *transport, const void *bytes, size_t length)
{
    if (!transport->tls) {
        buf_append(&transport->unsent, bytes, length);
    } else if (length > 0) {
        ERR_clear_error();
        SSL_write(transport->tls, bytes, (int)length);
        take_ciphertext(transport);
    }
}

int transport_flush(struct transport *transport)
{
    struct buf *unsent = &transport->unsent;
    while (unsent->length > 0) {
        const ssize_t put =
            send(transport->fd, unsent->data, unsent->length, MSG_DONTWAIT | MSG_NOSIGNAL);
        if (put >= 0)
            buf_consume(unsent, (size_t)put);
        else if (errno != EINTR)
            return errno == EAGAIN ? -EAGAIN : -EPIPE;
    }
    return 0;
}

void transport_close(struct transport *transport)
{
    /* Closing with input unread sends a reset, which drops what the kernel has yet to send. */
    recv(transport->fd, NULL, INT_MAX, MSG_DONTWAIT | MSG_TRUNC);
    file_close(&transport->fd);
    SSL_free(transport->tls);
    transport->tls = NULL;
    buf_free(&transport->input);
    buf_free(&transport->unsent);
}
