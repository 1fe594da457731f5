/* Accepting WebSockets, on any path. A plain request gets 200, which serves health probes. */
#pragma once

#include "core/net/websocket.h"

struct websocket_server;

struct websocket_door {
    const char *address;   /* HOST:PORT */
    const char *cert_file; /* NULL: no TLS */
    const char *key_file;
};

int websocket_server_open(struct task *task, const struct websocket_door *door,
                          struct websocket_server **server, struct error *error);
/* Its sockets must have been closed. NULL is allowed. */
void websocket_server_close(struct task *task, struct websocket_server *server);
uint16_t websocket_server_port(const struct websocket_server *server);
int websocket_server_accept(struct task *task, struct websocket_server *server,
                            struct websocket **socket);
