/* Using the connections that one process holds for all of a user's easel processes. */
#pragma once

#include "client/link/dial.h"

enum { SHARE_UNAVAILABLE = -ENOPROTOOPT };

/*
 * As a kind's `dial`, starting that process if need be. The gate is passed here, so waking and
 * judging the egress are this process's doing. After SHARE_UNAVAILABLE the caller dials by itself.
 */
int share_dial(struct task *task, struct sandbox *sandbox, const struct access *access,
               struct dialled *dialled, struct error *error);

/* Has that process connect to the service, for a dial that is likely to follow. */
void share_preconnect(struct task *task, struct provider *provider);

/*
 * directory_find, without a request if a connection is up to the sandbox of that name.
 * `is_for_use`: the caller is going to wake it, so dialling can begin at once.
 */
int share_find(struct task *task, struct client *client, const char *name, bool is_for_use,
               struct sandbox **sandbox, struct error *error);
