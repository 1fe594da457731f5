/* A provider's token, shared with other processes and refreshed before it expires. */
#pragma once

#include "client/sandbox/provider.h"

/* A copy to free. `refused`, if not NULL, is one that the service turned down: it is replaced. */
int token_get(struct task *task, struct provider *provider, const char *refused, char **token,
              struct error *error);

/* Stops sharing the token, so that the next command gets its own: the login may have changed. */
void token_unshare(struct provider *provider);
/* The one in use, or NULL: for keeping it out of errors. */
const char *token_in_use(struct provider *provider);
