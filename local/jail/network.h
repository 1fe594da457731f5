/* A sandbox's way out: slirp4netns, with the host's loopback closed. */
#pragma once

#include "core/base/error.h"
#include "core/task/task.h"

struct network;

/* Takes descriptors of the sandbox's namespaces, which stay the caller's. */
int network_start(struct task *task, int userns, int netns, struct network **network,
                  struct error *error);
/* NULL is allowed. */
void network_close(struct task *task, struct network *network);
