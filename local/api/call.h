/* What each endpoint is given. It either sets the answer and returns 0, or returns an error. */
#pragma once

#include "local/http/request.h"
#include "local/sandbox/store.h"

enum { STATUS_OK = 200, STATUS_NO_CONTENT = 204 };

struct call {
    struct request *request;
    struct store *store;
    const char *id;          /* the one in the path, or "" */
    struct sandbox *sandbox; /* the one of that id, if it exists */
    const cJSON *body;       /* for an endpoint that takes JSON */
};

typedef int endpoint(struct task *task, const struct call *call, struct error *error);
