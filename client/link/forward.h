/* A port on the laptop's loopback that leads to one on a sandbox's. */
#pragma once

#include "client/sandbox/sandbox.h"

struct forward;

/* Starts listening; a `local_port` of 0 is any free one. Only a connection wakes the sandbox. */
int forward_start(struct task *task, struct sandbox *sandbox, uint16_t local_port, uint16_t port,
                  struct forward **forward, struct error *error);
uint16_t forward_local_port(const struct forward *forward);
/* Waits until no connection can succeed any more, and fails with the reason. */
int forward_await_failure(struct task *task, struct forward *forward, struct error *error);
/* Resets the connections that are left. NULL is allowed. */
void forward_stop(struct task *task, struct forward *forward);
