#include "client/link/forward.h"

#include "client/link/link.h"
#include "core/base/pack.h"
#include "core/base/text.h"
#include "core/link/relay.h"
#include "core/link/services.h"

#include <netinet/in.h>
#include <netinet/tcp.h>
#include <sys/socket.h>
#include <unistd.h>

enum {
    CONNECTIONS_MAX = 1000, /* more wait in the kernel's queue */
    REPEAT_NOTICE_MS = 10000,
};

struct listener {
    struct forward *forward;
    struct io *io;
};

struct forward {
    struct sandbox *sandbox;
    uint16_t local_port;
    uint16_t port;
    struct listener listeners[2]; /* "localhost" may mean either address */
    struct task_group *tasks;
    struct error last_notice;
    int64_t noticed_at;
};

struct connection {
    struct forward *forward;
    int fd;
};

/* A browser opens many connections at once, and all fail alike. */
static void report(struct forward *forward, const struct error *error)
{
    if (text_equals(error->text, forward->last_notice.text) &&
        clock_ms() - forward->noticed_at < REPEAT_NOTICE_MS)
        return;
    forward->last_notice = *error;
    forward->noticed_at = clock_ms();
    client_notice(sandbox_client(forward->sandbox), "a connection to %s failed: %s",
                  sandbox_title(forward->sandbox), error->text);
}

static void serve_connection(struct task *task, void *argument)
{
    struct connection *connection = argument;
    struct forward *forward = connection->forward;
    const int on = 1;
    setsockopt(connection->fd, IPPROTO_TCP, TCP_NODELAY, &on, sizeof on);
    struct io *socket = io_adopt(task_loop(task), connection->fd);
    free(connection);

    const struct access access = {ACCESS_WAKES, "easel forward"};
    struct buf opening = {0};
    pack_number(&opening, forward->port);
    struct channel *channel = NULL;
    struct error error;
    int result = link_open(task, link_of(forward->sandbox), &access, SERVICE_FORWARD, WIRE_NORMAL,
                           &opening, &channel, &error);
    if (result == 0) {
        channel_set_outage_limit(channel, sandbox_settings(forward->sandbox)->timeout_ms);
        result = relay_run(task, channel, socket, (struct relay_meter){0}, &error);
        channel_fail(channel, result < 0 ? -ECONNRESET : 0, "");
    }
    if (result < 0 && result != -ECANCELED && result != -ECONNRESET && result != -ENOTSUP)
        report(forward, &error);
    buf_free(&opening);
    io_close(socket);
}

static void accept_connections(struct task *task, void *argument)
{
    const struct listener *listener = argument;
    struct forward *forward = listener->forward;
    int fd = -1;
    while (task_group_wait(task, forward->tasks, CONNECTIONS_MAX, CLOCK_NEVER) == 0 &&
           io_accept(task, listener->io, &fd, NULL) == 0) {
        struct connection *connection = MEM_NEW(struct connection);
        *connection = (struct connection){forward, fd};
        task_group_spawn(forward->tasks, serve_connection, connection);
    }
}

/* Fills in the port that `address` got. */
static int listen_at(struct task *task, struct listener *listener, struct sockaddr *address,
                     socklen_t size)
{
    const int fd = socket(address->sa_family, SOCK_STREAM | SOCK_CLOEXEC, 0);
    if (fd < 0)
        return -errno;
    const int on = 1;
    setsockopt(fd, SOL_SOCKET, SO_REUSEADDR, &on, sizeof on);
    if (bind(fd, address, size) < 0 || listen(fd, SOMAXCONN) < 0 ||
        getsockname(fd, address, &size) < 0) {
        const int code = -errno;
        close(fd);
        return code;
    }
    listener->io = io_adopt(task_loop(task), fd);
    task_group_spawn(listener->forward->tasks, accept_connections, listener);
    return 0;
}

static int listen_on_loopback(struct task *task, struct forward *forward, struct error *error)
{
    struct sockaddr_in v4 = {
        .sin_family = AF_INET,
        .sin_port = htons(forward->local_port),
        .sin_addr.s_addr = htonl(INADDR_LOOPBACK),
    };
    const int result = listen_at(task, &forward->listeners[0], (struct sockaddr *)&v4, sizeof v4);
    if (result < 0)
        return error_set(error, result,
                         "cannot listen on port %u (%s): choose another, as in LOCAL:%u",
                         forward->local_port, uv_strerror(result), forward->port);
    forward->local_port = ntohs(v4.sin_port);
    struct sockaddr_in6 v6 = {
        .sin6_family = AF_INET6,
        .sin6_port = v4.sin_port,
        .sin6_addr = IN6ADDR_LOOPBACK_INIT,
    };
    listen_at(task, &forward->listeners[1], (struct sockaddr *)&v6, sizeof v6);
    return 0;
}

int forward_start(struct task *task, struct sandbox *sandbox, uint16_t local_port, uint16_t port,
                  struct forward **forward, struct error *error)
{
    struct forward *started = MEM_NEW(struct forward);
    *started = (struct forward){
        .sandbox = sandbox,
        .local_port = local_port,
        .port = port,
        .listeners = {{started, NULL}, {started, NULL}},
        .tasks = task_group_new(task_loop(task)),
    };
    int result = listen_on_loopback(task, started, error);
    if (result == 0) {
        const struct access quietly = {.intent = ACCESS_QUIET};
        result = link_await(task, link_of(sandbox), &quietly, error);
    }
    if (result == -ENOTSUP)
        error_format_prefix(error, result, "forwarding needs the guest");
    if (result < 0 && result != SANDBOX_IS_ASLEEP) {
        forward_stop(task, started);
        return result;
    }
    *forward = started;
    return 0;
}

uint16_t forward_local_port(const struct forward *forward)
{
    return forward->local_port;
}

int forward_await_failure(struct task *task, struct forward *forward, struct error *error)
{
    struct link *link = link_of(forward->sandbox);
    for (;;) {
        const enum link_state state = link_state(link);
        if (state == LINK_NO_GUEST || state == LINK_GONE)
            return error_set(error, ENOTCONN, "forwarding has ended: %s", link_problem(link));
        if (link_await_change(task, link, state, CLOCK_NEVER) < 0)
            return error_set(error, ECANCELED, "interrupted");
    }
}

void forward_stop(struct task *task, struct forward *forward)
{
    if (!forward)
        return;
    task_group_close(task, forward->tasks);
    for (size_t i = 0; i < COUNT_OF(forward->listeners); i++)
        io_close(forward->listeners[i].io);
    free(forward);
}
