#include "local/http/server.h"

#include "core/net/upgrade.h"
#include "core/task/io.h"

#include <arpa/inet.h>
#include <fcntl.h>
#include <microhttpd.h>
#include <netinet/tcp.h>
#include <nettle/memops.h>
#include <string.h>

enum { CONNECTION_MEMORY = 256 * 1024, CONNECTION_LIMIT = 4096 };

struct server {
    struct MHD_Daemon *daemon;
    char *authorization;
    server_handler *handler;
    void *context;
    struct task_group *driver;
    struct task_group *workers;
    size_t open_exchanges;
    int64_t last_busy;
    bool is_closing;
};

struct exchange {
    struct request request;
    struct server *server;
    bool is_too_large;
};

struct upgraded {
    struct server *server;
    struct MHD_UpgradeResponseHandle *handle;
    struct websocket *socket;
    websocket_handler *handler;
    char *path;
};

/* Lets libmicrohttpd do all that it can. It does not notice a resume or a close by itself. */
static void advance(struct task *task, const struct server *server)
{
    /* Connections have no time-out, so there is one only while work is left. */
    MHD_UNSIGNED_LONG_LONG timeout = 0;
    task_shield(task);
    while (!server->is_closing && MHD_run(server->daemon) == MHD_YES &&
           MHD_get_timeout(server->daemon, &timeout) == MHD_YES)
        task_yield(task);
    task_unshield(task);
}

static void serve_websocket(struct task *task, void *argument)
{
    struct upgraded *upgraded = argument;
    upgraded->handler(task, upgraded->socket, upgraded->path, upgraded->server->context);
    websocket_close(task, upgraded->socket);
    MHD_upgrade_action(upgraded->handle, MHD_UPGRADE_ACTION_CLOSE);
    advance(task, upgraded->server);
    free(upgraded->path);
    free(upgraded);
}

static void on_upgrade(void *loop, struct MHD_Connection *connection, void *state,
                       const char *early, size_t early_size, MHD_socket fd,
                       struct MHD_UpgradeResponseHandle *handle)
{
    (void)connection;
    const struct exchange *exchange = state;
    setsockopt(fd, IPPROTO_TCP, TCP_NODELAY, &(int){1}, sizeof(int));
    struct upgraded *upgraded = MEM_NEW(struct upgraded);
    *upgraded = (struct upgraded){
        .server = exchange->server,
        .handle = handle,
        .socket = websocket_new(io_adopt(loop, fcntl(fd, F_DUPFD_CLOEXEC, 0)), early, early_size),
        .handler = exchange->request.upgrade,
        .path = mem_string(exchange->request.path),
    };
    task_group_spawn(exchange->server->workers, serve_websocket, upgraded);
}

static void switch_protocols(uv_loop_t *loop, struct request *request)
{
    char *accept = upgrade_accept(request_header(request, MHD_HTTP_HEADER_SEC_WEBSOCKET_KEY));
    request->status = MHD_HTTP_SWITCHING_PROTOCOLS;
    request->response = mem_require(MHD_create_response_for_upgrade(on_upgrade, loop));
    MHD_add_response_header(request->response, MHD_HTTP_HEADER_UPGRADE, "websocket");
    MHD_add_response_header(request->response, MHD_HTTP_HEADER_SEC_WEBSOCKET_ACCEPT, accept);
    free(accept);
}

/* The connection is suspended meanwhile, which keeps it and the exchange alive. */
static void serve_request(struct task *task, void *argument)
{
    struct exchange *exchange = argument;
    struct request *request = &exchange->request;
    if (exchange->is_too_large)
        request_refuse(request, MHD_HTTP_CONTENT_TOO_LARGE, "RequestTooLarge",
                       "a body holds at most 64 MiB");
    else
        exchange->server->handler(task, request, exchange->server->context);
    if (request->upgrade)
        switch_protocols(task_loop(task), request);
    buf_free(&request->body);
    MHD_resume_connection(request->connection);
    advance(task, exchange->server);
}

static bool is_authorized(const struct server *server, const struct request *request)
{
    const char *given = request_header(request, MHD_HTTP_HEADER_AUTHORIZATION);
    const size_t length = strlen(server->authorization);
    return given && strlen(given) == length && memeql_sec(given, server->authorization, length);
}

static enum MHD_Result send_answer(struct request *request)
{
    const enum MHD_Result result =
        MHD_queue_response(request->connection, request->status, request->response);
    MHD_destroy_response(request->response);
    request->response = NULL;
    return result;
}

static enum MHD_Result begin(struct server *server, struct request request, void **state)
{
    if (!is_authorized(server, &request)) {
        request_refuse(&request, MHD_HTTP_UNAUTHORIZED, "Unauthorized", "the token is wrong");
        return send_answer(&request);
    }
    struct exchange *exchange = *state = MEM_NEW(struct exchange);
    exchange->request = request;
    exchange->server = server;
    server->open_exchanges++;
    return MHD_YES;
}

/* Called for the headers, for each piece of the body, for its end, and after the resume. */
static enum MHD_Result on_request(void *argument, struct MHD_Connection *connection,
                                  const char *path, const char *method, const char *version,
                                  const char *piece, size_t *piece_size, void **state)
{
    (void)version;
    struct server *server = argument;
    struct exchange *exchange = *state;
    if (!exchange)
        return begin(server,
                     (struct request){.connection = connection, .method = method, .path = path},
                     state);
    if (exchange->request.response)
        return send_answer(&exchange->request);
    if (*piece_size == 0) {
        MHD_suspend_connection(connection);
        task_group_spawn(server->workers, serve_request, exchange);
    } else if (exchange->request.body.length + *piece_size > SERVER_BODY_LIMIT) {
        exchange->is_too_large = true;
    } else {
        buf_append(&exchange->request.body, piece, *piece_size);
    }
    *piece_size = 0;
    return MHD_YES;
}

static void on_completed(void *argument, struct MHD_Connection *connection, void **state,
                         enum MHD_RequestTerminationCode reason)
{
    (void)connection, (void)reason;
    struct server *server = argument;
    struct exchange *exchange = *state;
    if (!exchange)
        return;
    if (exchange->request.response)
        MHD_destroy_response(exchange->request.response);
    buf_free(&exchange->request.body);
    free(exchange);
    *state = NULL;
    server->open_exchanges--;
    server->last_busy = clock_ms();
}

static void drive(struct task *task, void *argument)
{
    const struct server *server = argument;
    const int epoll = MHD_get_daemon_info(server->daemon, MHD_DAEMON_INFO_EPOLL_FD)->epoll_fd;
    struct io *events = io_adopt(task_loop(task), fcntl(epoll, F_DUPFD_CLOEXEC, 0));
    while (!task_is_cancelled(task)) {
        advance(task, server);
        io_wait_readable(task, events, CLOCK_NEVER);
    }
    io_close(events);
}

int server_start(uv_loop_t *loop, const char *token, server_handler *handler, void *context,
                 struct server **server, struct error *error)
{
    struct server *started = MEM_NEW(struct server);
    struct sockaddr_in address = {.sin_family = AF_INET, .sin_addr = {htonl(INADDR_LOOPBACK)}};
    started->daemon = MHD_start_daemon(
        MHD_USE_EPOLL | MHD_ALLOW_SUSPEND_RESUME | MHD_ALLOW_UPGRADE, 0, NULL, NULL, on_request,
        started, MHD_OPTION_SOCK_ADDR, &address, MHD_OPTION_NOTIFY_COMPLETED, on_completed, started,
        MHD_OPTION_CONNECTION_MEMORY_LIMIT, (size_t)CONNECTION_MEMORY, MHD_OPTION_CONNECTION_LIMIT,
        (unsigned)CONNECTION_LIMIT, MHD_OPTION_END);
    if (!started->daemon) {
        free(started);
        return error_errno(error, "cannot listen on 127.0.0.1 (is the loopback interface up?)");
    }
    started->authorization = mem_format("Bearer %s", token);
    started->handler = handler;
    started->context = context;
    started->last_busy = clock_ms();
    started->workers = task_group_new(loop);
    started->driver = task_group_new(loop);
    task_group_spawn(started->driver, drive, started);
    *server = started;
    return 0;
}

void server_close(struct task *task, struct server *server)
{
    if (!server)
        return;
    server->is_closing = true;
    task_group_close(task, server->driver);
    task_group_close(task, server->workers);
    MHD_stop_daemon(server->daemon);
    free(server->authorization);
    free(server);
}

uint16_t server_port(const struct server *server)
{
    return MHD_get_daemon_info(server->daemon, MHD_DAEMON_INFO_BIND_PORT)->port;
}

int64_t server_last_busy(const struct server *server)
{
    return server->open_exchanges > 0 ? clock_ms() : server->last_busy;
}
