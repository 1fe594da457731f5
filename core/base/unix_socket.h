/* Stream sockets in the file system, at a path of any length. Descriptors do not block. */
#pragma once

#include "core/base/error.h"

/* Replaces whatever is at `path`, so the caller must hold a lock that makes the name its own. */
int unix_socket_listen(const char *path, int *fd, struct error *error);
/* ENOENT or ECONNREFUSED where nobody listens. */
int unix_socket_connect(const char *path, int *fd, struct error *error);
