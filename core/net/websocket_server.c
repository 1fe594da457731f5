#include "core/net/websocket_server.h"

#include "core/base/file.h"
#include "core/net/peer.h"
#include "core/net/resolve.h"
#include "core/net/tls.h"
#include "core/net/upgrade.h"
#include "core/net/url.h"

#include <openssl/ssl.h>
#include <string.h>

enum {
    BACKLOG = 128,
    GREETING_LIMIT = 512,
    GREETING_MS = 10000,
    TIMEOUT_MS = 30000,
};

struct websocket_server {
    struct io *listener;
    uint16_t port;
    SSL_CTX *tls; /* or NULL */
    struct task_group *listening;
    struct task_group *greeting;
    struct websocket *unaccepted[BACKLOG]; /* oldest first */
    size_t unaccepted_count;
    struct condition arrived;
};

struct caller {
    struct websocket_server *server;
    struct peer *peer;
};

static int read_request(struct task *task, const struct caller *caller, struct reader *request)
{
    const int64_t deadline = clock_ms() + GREETING_MS;
    int result = 0;
    if (caller->server->tls) {
        SSL *tls = mem_require(SSL_new(caller->server->tls));
        SSL_set_accept_state(tls);
        result = peer_start_tls(task, caller->peer, tls, deadline, NULL);
    }
    return result < 0 ? result
                      : peer_read_until(task, caller->peer, request, READER_AT_END, deadline, NULL);
}

static void greet(struct task *task, void *argument)
{
    struct caller *caller = argument;
    struct websocket_server *server = caller->server;
    struct reader *request = reader_new(READER_REQUEST);
    struct buf response = {0};
    const bool has_asked = read_request(task, caller, request) == 0;
    const bool upgrades = has_asked && upgrade_grant(reader_head(request), &response);
    if (has_asked && !upgrades)
        buf_append_text(&response,
                        "HTTP/1.1 200 OK\r\nContent-Length: 0\r\nConnection: close\r\n\r\n");
    if (peer_write(task, caller->peer, response.data, response.length) == 0 && upgrades &&
        server->unaccepted_count < BACKLOG) {
        server->unaccepted[server->unaccepted_count++] =
            websocket_adopt(task_loop(task), caller->peer, false, TIMEOUT_MS);
        condition_signal(&server->arrived);
    } else {
        peer_finish(caller->peer);
        peer_free(caller->peer);
    }
    buf_free(&response);
    reader_free(request);
    free(caller);
}

static void keep_listening(struct task *task, void *argument)
{
    struct websocket_server *server = argument;
    int fd = -1;
    while (task_group_wait(task, server->greeting, GREETING_LIMIT - 1, CLOCK_NEVER) == 0 &&
           io_accept_retrying(task, server->listener, &fd)) {
        const struct caller caller = {server, peer_new(task_loop(task), fd)};
        task_group_spawn(server->greeting, greet, mem_copy(&caller, sizeof caller));
    }
}

static int listen_on(struct task *task, struct websocket_server *server, const char *address,
                     uint16_t port)
{
    union resolve_address at;
    int result = resolve_numeric(address, port, &at);
    int fd = result < 0 ? -1 : socket(at.any.sa_family, SOCK_STREAM | SOCK_CLOEXEC, 0);
    if (result == 0 &&
        (fd < 0 || setsockopt(fd, SOL_SOCKET, SO_REUSEADDR, &(int){1}, sizeof(int)) < 0 ||
         bind(fd, &at.any, sizeof at) < 0 || listen(fd, SOMAXCONN) < 0 ||
         getsockname(fd, &at.any, &(socklen_t){sizeof at}) < 0))
        result = -errno;
    if (result < 0) {
        file_close(&fd);
        return result;
    }
    server->port = ntohs(at.any.sa_family == AF_INET ? at.v4.sin_port : at.v6.sin6_port);
    server->listener = io_adopt(task_loop(task), fd);
    return 0;
}

int websocket_server_open(struct task *task, const struct websocket_door *door,
                          struct websocket_server **server, struct error *error)
{
    struct websocket_server *opened = MEM_NEW(struct websocket_server);
    struct url url;
    struct strings found = {0};
    int result = url_parse_address(door->address, &url, error);
    if (result == 0)
        result = resolve_host(task, url.host, CLOCK_NEVER, &found, error);
    if (result == 0 && door->cert_file)
        result = tls_new_server_context(door->cert_file, door->key_file, &opened->tls, error);
    if (result == 0 && (result = listen_on(task, opened, found.items[0], url.port)) < 0)
        result = error_set(
            error, EADDRINUSE,
            "cannot listen on %s (%s): check that the address is this machine's and is free",
            door->address, strerror(-result));
    strings_free(&found);
    url_free(&url);
    if (result < 0) {
        websocket_server_close(task, opened);
        return result;
    }
    opened->listening = task_group_new(task_loop(task));
    opened->greeting = task_group_new(task_loop(task));
    task_group_spawn(opened->listening, keep_listening, opened);
    *server = opened;
    return 0;
}

void websocket_server_close(struct task *task, struct websocket_server *server)
{
    if (!server)
        return;
    task_group_close(task, server->listening);
    task_group_close(task, server->greeting);
    for (size_t i = 0; i < server->unaccepted_count; i++)
        websocket_close(server->unaccepted[i]);
    io_close(server->listener);
    SSL_CTX_free(server->tls);
    free(server);
}

uint16_t websocket_server_port(const struct websocket_server *server)
{
    return server->port;
}

int websocket_server_accept(struct task *task, struct websocket_server *server,
                            struct websocket **socket)
{
    int result = 0;
    *socket = NULL;
    while (result == 0 && server->unaccepted_count == 0)
        result = condition_wait(task, &server->arrived, CLOCK_NEVER);
    if (result < 0)
        return result;
    *socket = server->unaccepted[0];
    memmove(server->unaccepted, server->unaccepted + 1,
            --server->unaccepted_count * sizeof(void *));
    return 0;
}
