/* One end of a TCP connection, plain or under TLS. One task may read while another writes. */
#pragma once

#include "core/net/reader.h"
#include "core/net/transport.h"
#include "core/task/io.h"

#include <openssl/types.h>

struct peer;

/* Takes over the socket. */
NEVER_NULL struct peer *peer_new(uv_loop_t *loop, int fd);
/* NULL is allowed. */
void peer_free(struct peer *peer);
/* Frees it, and hands its connection and input on. */
struct transport peer_release(struct peer *peer);
/* `address` is numeric. */
int peer_connect(struct task *task, const char *address, uint16_t port, int64_t deadline,
                 struct peer **peer);
/* Takes over `tls` and shakes hands, starting with any input that waits. */
int peer_start_tls(struct task *task, struct peer *peer, SSL *tls, int64_t deadline,
                   struct error *error);

/* What has arrived and is not consumed yet. */
NEVER_NULL struct buf *peer_input(struct peer *peer);
/* Adds to the input. ENODATA at its end. */
int peer_fill(struct task *task, struct peer *peer, int64_t deadline);
/* Feeds `reader` until it has reached `stage`. The body is dropped. */
int peer_read_until(struct task *task, struct peer *peer, struct reader *reader,
                    enum reader_stage stage, int64_t deadline, struct error *error);
/* Whether the other end has neither sent more nor closed. */
bool peer_is_quiet(const struct peer *peer);

int peer_write(struct task *task, struct peer *peer, const void *bytes, size_t length);
/* Says that nothing more will be written. */
void peer_finish(struct peer *peer);
/* Passes bytes both ways until both have finished, or one fails. */
void peer_join(struct task *task, struct peer *a, struct peer *b);
