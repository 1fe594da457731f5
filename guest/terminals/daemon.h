/* `easel-guest terminals`: the one process that holds a sandbox's terminals. */
#pragma once

#include "core/task/task.h"

/* In the runtime folder. Guests of every version meet there, so the names never change. */
#define DAEMON_SOCKET "terminals.socket"
#define DAEMON_LOCK "terminals.lock"

struct daemon {
    uv_loop_t *loop;
    uint64_t epoch;
    struct work *work;
    struct task_group *tasks;
    struct list terminals; /* of struct hosted, the oldest first */
    struct list listers;   /* of struct connection */
    uint64_t roster_version;
    size_t connection_count;
    struct condition emptier; /* a terminal or a connection has gone */
};

/*
 * Takes the runtime folder, and returns once a daemon listens there or another is starting.
 * The daemon leaves when it has had neither terminals nor clients for a while.
 */
int terminals_main(int argc, char **argv);
