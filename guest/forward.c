#include "guest/forward.h"

#include "core/base/pack.h"
#include "core/link/relay.h"
#include "guest/work.h"

#include <netinet/in.h>
#include <netinet/tcp.h>
#include <string.h>
#include <sys/socket.h>

enum { CONNECT_MS = 30000 };

static int dial(struct task *task, const struct sockaddr *address, socklen_t size, struct io **io)
{
    const int fd = socket(address->sa_family, SOCK_STREAM | SOCK_NONBLOCK | SOCK_CLOEXEC, 0);
    if (fd < 0)
        return -errno;
    const int on = 1;
    setsockopt(fd, IPPROTO_TCP, TCP_NODELAY, &on, sizeof on);
    int result = connect(fd, address, size) == 0 ? 0 : -errno;
    *io = io_adopt(task_loop(task), fd);
    if (result == -EINPROGRESS)
        result = io_wait_writable(task, *io, clock_ms() + CONNECT_MS);
    int failure = 0;
    socklen_t length = sizeof failure;
    if (result == 0 && getsockopt(fd, SOL_SOCKET, SO_ERROR, &failure, &length) == 0)
        result = -failure;
    if (result < 0)
        io_close(*io);
    return result;
}

/* A server that binds "localhost" may have got either address. */
static int dial_loopback(struct task *task, uint16_t port, struct io **io)
{
    const struct sockaddr_in v4 = {
        .sin_family = AF_INET,
        .sin_port = htons(port),
        .sin_addr.s_addr = htonl(INADDR_LOOPBACK),
    };
    const struct sockaddr_in6 v6 = {
        .sin6_family = AF_INET6,
        .sin6_port = htons(port),
        .sin6_addr = IN6ADDR_LOOPBACK_INIT,
    };
    const int result = dial(task, (const struct sockaddr *)&v4, sizeof v4, io);
    return result == 0 || dial(task, (const struct sockaddr *)&v6, sizeof v6, io) == 0 ? 0 : result;
}

static void note_traffic(void *work)
{
    work_note(work);
}

int forward_serve(struct task *task, struct guest *guest, struct channel *channel,
                  const struct buf *opening, struct error *error)
{
    struct unpack in = unpack_start(opening->data, opening->length);
    const uint16_t port = (uint16_t)unpack_at_most(&in, UINT16_MAX);
    if (!unpack_done(&in))
        return error_set(error, EINVAL, "the request to forward is malformed");
    struct io *socket = NULL;
    int result = dial_loopback(task, port, &socket);
    if (result < 0)
        return error_set(error, result, "nothing answers on its port %u: %s", port,
                         strerror(-result));
    work_note(guest->work);
    result =
        relay_run(task, channel, socket, (struct relay_meter){note_traffic, guest->work}, error);
    io_close(socket);
    return result;
}
