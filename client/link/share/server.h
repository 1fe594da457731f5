/* The process that holds a provider's connections for all of a user's easel processes. */
#pragma once

#include "client/sandbox/provider.h"

struct share_server;

/* Fails unless `address` is what this process's own build and settings come to. */
int share_server_open(struct provider *provider, const char *address, struct share_server **server,
                      struct error *error);
/* Returns when it has had no connection and no asker for a moment, or is cancelled. */
void share_server_run(struct task *task, struct share_server *server);
/* After client_close. NULL is allowed. */
void share_server_free(struct share_server *server);
