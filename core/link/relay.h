/* Joins a socket to a channel, as both ends of a forwarded connection do. */
#pragma once

#include "core/link/channel.h"
#include "core/task/io.h"

/* Called, if given, whenever bytes pass. */
struct relay_meter {
    void (*passed)(void *context);
    void *context;
};

/*
 * Copies both ways, each at the pace of its reader, and passes on a half-close. Returns when both
 * ways have ended. After a failure, closing the socket resets it, so no cut is taken for an end.
 */
int relay_run(struct task *task, struct channel *channel, struct io *socket,
              struct relay_meter meter, struct error *error);
