/* Sending a call once. */
#pragma once

#include "client/rest/call.h"
#include "client/rest/service.h"

struct attempt {
    struct destination destination;
    int64_t timeout_ms;
    bool fresh_connection;

    /* Results. */
    enum outcome outcome;
    int64_t retry_after_ms;
    bool timed_out;
};

/* Fills in the results of `attempt` and of `call`. */
int attempt_send(struct task *task, struct provider *provider, struct call *call,
                 struct attempt *attempt, struct error *error);
