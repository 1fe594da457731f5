/* One HTTP request and its answer. */
#pragma once

#include "core/base/buf.h"
#include "local/http/websocket.h"

#include <cjson/cJSON.h>

struct MHD_Connection;
struct MHD_Response;

/* Serves an upgraded connection. It gets the path of the request that opened it. */
typedef void websocket_handler(struct task *task, struct websocket *socket, const char *path,
                               void *context);

struct request {
    struct MHD_Connection *connection;
    const char *method;
    const char *path;
    struct buf body;

    unsigned status;
    struct MHD_Response *response;
    websocket_handler *upgrade;
};

const char *request_header(const struct request *request, const char *name);
/* NULL if it is absent or holds a NUL. */
const char *request_query(const struct request *request, const char *name);

/* These take over `value` and `fd`. */
void request_answer_json(struct request *request, unsigned status, cJSON *value);
void request_answer_file(struct request *request, int fd, const char *content_type);
void request_answer_empty(struct request *request, unsigned status);
/* `title` is the service's error code. */
void request_refuse(struct request *request, unsigned status, const char *title,
                    const char *detail);
/* Upgrades the connection if the request asks for a WebSocket, and else refuses it. */
void request_answer_websocket(struct request *request, websocket_handler *handler);
