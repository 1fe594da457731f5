/* `easel-guest terminals`: the one process that holds a sandbox's terminals. */
#pragma once

#include "guest/terminals/old_daemon.h"

/*
 * In the runtime folder. A daemon has names of its own, so that new terminals get its abilities
 * while one of the first release still runs. It takes those of the first too, once they are free.
 */
#define DAEMON_SOCKET "terminals-2.socket"
#define DAEMON_LOCK "terminals-2.lock"
#define DAEMON_FIRST_SOCKET "terminals.socket"
#define DAEMON_FIRST_LOCK "terminals.lock"

struct daemon {
    uv_loop_t *loop;
    const char *runtime_dir;
    uint64_t epoch;
    struct work *work;
    struct task_group *tasks;
    struct list terminals; /* of struct hosted, the oldest first */
    struct list listers;   /* of struct connection */
    struct old_daemon old_daemon;
    struct term_offer offer;
    struct condition offered;
    uint64_t roster_version;
    size_t connection_count;
    struct condition one_left; /* a terminal or a connection has gone */
};

/*
 * Takes the runtime folder, and returns once a daemon listens there or another is starting.
 * The daemon leaves when it has had neither terminals nor clients for a while.
 */
int terminals_main(int argc, char **argv);
