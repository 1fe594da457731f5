/* A provider's token, shared with other processes and refreshed before it expires. */
#pragma once

#include "client/sandbox/provider.h"

struct token_cache {
    char *token;
    int64_t refresh_at; /* by clock_wall_ms, as is `expires_at` */
    int64_t expires_at;
    struct error failure; /* of the last attempt, repeated until `failure_until` */
    int64_t failure_until;
};

/* A copy to free. `refused`, if not NULL, is one that the service turned down: it is replaced. */
int token_get(struct task *task, struct provider *provider, const char *refused, char **token,
              struct error *error);

/* Stops sharing the token, so that the next command gets its own: the login may have changed. */
void token_unshare(struct provider *provider);
