/* Reaching a sandbox's terminal daemon, for a terminal or a roster. Nothing here wakes it. */
#pragma once

#include "client/link/link.h"

/*
 * Waits until the link is up, however long that takes, and opens a channel with the message that
 * `compose` gives at that moment. Fails with ENOTSUP without a guest, and with SANDBOX_IS_GONE.
 */
int daemon_channel_open(struct task *task, struct link *link,
                        void (*compose)(void *context, struct buf *opening), void *context,
                        struct channel **channel, struct error *error);

/* Whether a channel that ended with this code may be opened again; if so, it pauses first. */
bool daemon_channel_may_reopen(struct task *task, int code, int64_t opened);
