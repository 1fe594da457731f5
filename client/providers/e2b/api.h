/* Calls to E2B's control plane. */
#pragma once

#include "client/rest/call.h"
#include "client/rest/service.h"

extern const struct service e2b_service;

/* call_send, for a call whose reply does not matter. */
int api_send(struct task *task, struct provider *provider, struct call *call, struct error *error);
/*
 * A POST of `body` that starts a run of `seconds`, or of as much as the plan allows. It goes to
 * /v2 + `call->path`, or to the path alone on a server that has no such route.
 */
int api_start_run(struct task *task, struct provider *provider, struct call *call, cJSON *body,
                  int64_t seconds, struct error *error);

struct api_list {
    const char *path; /* with a query */
    /* `skew_ms`: see api_skew. */
    int (*item)(void *context, cJSON *item, int64_t skew_ms, struct error *error);
    void *context;
};

int api_read_list(struct task *task, struct provider *provider, const struct api_list *list,
                  struct error *error);
/* How far the service's clock is ahead of ours, as far as a reply's date tells. */
int64_t api_skew(const struct http_reply *reply);
