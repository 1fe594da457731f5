/* Where the process that shares a provider's connections listens. */
#pragma once

#include "client/sandbox/provider.h"

/* Whether a process in another directory can reach its sandboxes as this one would. */
bool share_is_possible(const struct provider *provider);
/*
 * The socket's path, to free, in a private folder. It stands for all that decides what a connection
 * leads to: the build, the provider's settings and the variables that they depend on.
 */
int share_address(const struct provider *provider, char **path, struct error *error);
/* Keeps others from making or removing a socket there until `*fd` is closed. */
int share_lock_address(struct task *task, const char *path, int *fd);
/* Tells the socket that is there now from a later one. */
uint64_t share_socket_at(const char *path);
/* Removes that socket, unless another has taken its place. */
void share_remove_socket(struct task *task, const char *path, uint64_t socket);
