/* A sandbox's way out: slirp4netns, with the host's loopback closed. */
#pragma once

#include "core/base/error.h"
#include "core/task/task.h"

struct network;

/* `member` is a process of the sandbox. */
int network_start(struct task *task, pid_t member, struct network **network, struct error *error);
/* NULL is allowed. */
void network_close(struct task *task, struct network *network);
