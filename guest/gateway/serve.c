#include "guest/gateway/serve.h"

#include "core/net/websocket_server.h"
#include "guest/gateway/gateway.h"

#include <stdio.h>

enum { REQUEST_MS = 30000 };

struct serving {
    struct websocket_server *server;
    struct gateway *gateway;
    struct task_group *tasks;
};

/* Each accepts one socket, and leaves the next to a new task. */
static void take_visitor(struct task *task, void *argument)
{
    struct serving *serving = argument;
    struct websocket *socket = NULL;
    if (websocket_server_accept(task, serving->server, &socket) < 0)
        return;
    task_group_spawn(serving->tasks, take_visitor, serving);
    websocket_admit(socket);
    struct buf request = {0};
    if (websocket_receive(task, socket, clock_ms() + REQUEST_MS, &request, NULL) == 0)
        gateway_serve(serving->gateway, socket, &request);
    else
        websocket_close(socket);
    buf_free(&request);
}

int serve_run(struct task *task, const char *address, struct error *error)
{
    struct serving serving = {.tasks = task_group_new(task_loop(task))};
    int result = gateway_open(task_loop(task), true, &serving.gateway, error);
    if (result == 0)
        result = websocket_server_open(task, &(struct websocket_door){.address = address},
                                       &serving.server, error);
    if (result == 0) {
        fprintf(stderr, "easel-gateway: listening on port %u\n",
                websocket_server_port(serving.server));
        task_group_spawn(serving.tasks, take_visitor, &serving);
        result = gateway_await_idle(task, serving.gateway);
    }
    if (result == 0)
        fputs("easel-gateway: the sandbox is idle\n", stderr);
    task_group_close(task, serving.tasks);
    gateway_close(task, serving.gateway);
    websocket_server_close(task, serving.server);
    return result;
}
