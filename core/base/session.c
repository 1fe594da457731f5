#include "core/base/session.h"

#include <signal.h>

pid_t session_start(const char *file, char *const *argv, char *const *environment,
                    const posix_spawn_file_actions_t *actions)
{
    sigset_t none, all;
    sigemptyset(&none);
    sigfillset(&all);
    posix_spawnattr_t attributes;
    posix_spawnattr_init(&attributes);
    posix_spawnattr_setsigmask(&attributes, &none);
    posix_spawnattr_setsigdefault(&attributes, &all);
    posix_spawnattr_setflags(&attributes,
                             POSIX_SPAWN_SETSID | POSIX_SPAWN_SETSIGMASK | POSIX_SPAWN_SETSIGDEF);
    pid_t pid = 0;
    const int failure = posix_spawnp(&pid, file, actions, &attributes, argv, environment);
    posix_spawnattr_destroy(&attributes);
    return failure ? -failure : pid;
}
