/* An HTTP server on loopback, behind a bearer token, that runs each request as a task. */
#pragma once

#include "core/base/buf.h"
#include "core/base/error.h"
#include "core/task/task.h"
#include "local/http/request.h"

enum { SERVER_BODY_LIMIT = 64 * 1024 * 1024 };

struct server;

/* Sets the request's answer before it returns. */
typedef void server_handler(struct task *task, struct request *request, void *context);

int server_start(uv_loop_t *loop, const char *token, server_handler *handler, void *context,
                 struct server **server, struct error *error);
/* Cancels the requests in progress and waits for them. NULL is allowed. */
void server_close(struct task *task, struct server *server);
uint16_t server_port(const struct server *server);
/* When it last had a request with the right token in hand. */
int64_t server_last_busy(const struct server *server);
