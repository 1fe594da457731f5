/* Carrying one request to a server and its reply back, each as it arrives. */
#pragma once

#include "local/proxy/dial.h"

enum exchange_outcome {
    EXCHANGE_UNANSWERED, /* nothing has gone to the client */
    EXCHANGE_LAST,       /* the client's connection cannot carry another */
    EXCHANGE_DONE,
    EXCHANGE_UPGRADED, /* both now speak another protocol */
};

/* `request` has read a head, which is routed and ready to be sent. */
enum exchange_outcome exchange_run(struct task *task, struct peer *client, struct reader *request,
                                   const struct line *line);
