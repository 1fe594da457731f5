/* An open connection, plain or under TLS, whose calls never wait. */
#pragma once

#include "core/base/buf.h"

#include <openssl/types.h>

struct transport {
    int fd;
    SSL *tls;          /* reads from and writes to memory; or NULL */
    struct buf input;  /* what has arrived */
    struct buf unsent; /* as it goes on the wire */
};

/* Reads once into `input`, which may stay as it is. ENODATA at the end, else ECONNRESET. */
int transport_read(struct transport *transport);
/* Adds to `unsent`. */
void transport_queue(struct transport *transport, const void *bytes, size_t length);
/* Sends what fits. EAGAIN if some is left; EPIPE if nothing can be sent any more. */
int transport_flush(struct transport *transport);
void transport_close(struct transport *transport);
