/* A mount's end of control.h. */
#pragma once

#include "fs/kernel/kernel.h"

struct control_server;

/* Takes the lock that makes this process the one that mounts `point`. */
int control_server_claim(struct task *task, const char *point, struct control_server **server,
                         struct error *error);
int control_server_start(struct control_server *server, struct kernel *kernel, struct top *top,
                         struct error *error);
/* Whether the user wants the mount to end at once. kernel_ended is signalled then. */
bool control_server_was_forced(const struct control_server *server);
/* Both accept NULL. The lock is held until the second. */
void control_server_stop(struct task *task, struct control_server *server);
void control_server_free(struct control_server *server);
