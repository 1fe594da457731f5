#include "core/net/websocket_server.h"

#include "core/net/websocket_state.h"

enum { STRANGER_MESSAGE_LIMIT = 64 * 1024, BACKLOG = 128, PATIENCE_MS = 30000 };

struct websocket_server {
    struct hub *hub;
    struct lws_vhost *host;
    struct list unaccepted;
    struct condition arrived;
};

static int on_upgraded(struct lws *wsi)
{
    struct websocket_server *server = lws_vhost_user(lws_get_vhost(wsi));
    if (server->unaccepted.count >= BACKLOG)
        return -1;
    struct websocket *socket = MEM_NEW(struct websocket);
    socket->wsi = wsi;
    socket->message_limit = STRANGER_MESSAGE_LIMIT;
    socket->patience_ms = PATIENCE_MS;
    lws_set_opaque_user_data(wsi, socket);
    websocket_note_open(socket);
    list_append(&server->unaccepted, &socket->unaccepted);
    condition_signal(&server->arrived);
    return 0;
}

int websocket_server_event(struct lws *wsi, enum lws_callback_reasons reason)
{
    if (reason == LWS_CALLBACK_ESTABLISHED)
        return on_upgraded(wsi);
    if (reason != LWS_CALLBACK_HTTP)
        return 0;
    lws_return_http_status(wsi, HTTP_STATUS_OK, NULL);
    return -1;
}

int websocket_server_open(struct task *task, const struct hub_door *door,
                          struct websocket_server **server, struct error *error)
{
    struct websocket_server *opened = MEM_NEW(struct websocket_server);
    opened->hub = hub_new(task_loop(task));
    const int result = hub_listen(task, opened->hub, door, opened, &opened->host, error);
    if (result < 0)
        websocket_server_close(task, opened);
    else
        *server = opened;
    return result;
}

static struct websocket *take_unaccepted(struct websocket_server *server)
{
    return LIST_ITEM(list_shift(&server->unaccepted), struct websocket, unaccepted);
}

void websocket_server_close(struct task *task, struct websocket_server *server)
{
    if (!server)
        return;
    hub_close(task, server->hub);
    while (server->unaccepted.first)
        websocket_close(take_unaccepted(server));
    free(server);
}

uint16_t websocket_server_port(const struct websocket_server *server)
{
    return (uint16_t)lws_get_vhost_listen_port(server->host);
}

int websocket_server_accept(struct task *task, struct websocket_server *server,
                            struct websocket **socket)
{
    int result = 0;
    while (result == 0 && !(*socket = take_unaccepted(server)))
        result = condition_wait(task, &server->arrived, CLOCK_NEVER);
    return result;
}

void websocket_admit(struct websocket *socket)
{
    socket->message_limit = WEBSOCKET_MESSAGE_LIMIT;
}
