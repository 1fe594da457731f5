/*
 * A connection to the service that is opened ahead of the WebSocket that will need it. Nothing is
 * sent on it until then, so no sandbox can notice it.
 */
#pragma once

#include "client/sandbox/provider.h"

struct peer;

/* Opens one, unless there is one. Returns when it has been taken, or has waited in vain. */
void spare_keep(struct task *task, struct provider *provider);
/* NULL if there is none. One that is still being opened is waited for. */
struct peer *spare_take(struct task *task, struct provider *provider);
