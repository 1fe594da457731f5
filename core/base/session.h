/* Starting a program apart from its starter. */
#pragma once

#include <spawn.h>

/*
 * Runs `file`, found on our PATH, in a new session with every signal as by default. The first
 * terminal that `actions` open becomes the session's own. Returns the pid or a negative errno.
 */
pid_t session_start(const char *file, char *const *argv, char *const *environment,
                    const posix_spawn_file_actions_t *actions);
