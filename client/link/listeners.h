/* Asking what listens in a sandbox. */
#pragma once

#include "client/link/link.h"
#include "core/link/ports.h"

int listeners_open(struct task *task, struct sandbox *sandbox, const struct access *access,
                   struct channel **channel, struct error *error);
/* Replaces `ports`: at once the first time, and then after each change. */
int listeners_next(struct task *task, struct channel *channel, int64_t deadline,
                   struct ports *ports, struct error *error);
