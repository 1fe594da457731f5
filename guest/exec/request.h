/* What an exec channel's opening message asks for. */
#pragma once

#include "core/base/buf.h"
#include "core/base/error.h"
#include "core/base/strings.h"

struct exec_request {
    uint64_t job;
    int64_t timeout_ms;      /* 0: none */
    int64_t outage_limit_ms; /* the client gives up after an outage this long */
    char *directory;         /* absolute, and known to exist */
    struct strings arguments;
    struct strings environment; /* ours, with the client's variables laid over it */
};

/* Free `request` whether or not this succeeds. */
int exec_request_parse(const struct buf *opening, const char *root, struct exec_request *request,
                       struct error *error);
void exec_request_free(struct exec_request *request);
