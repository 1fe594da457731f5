/*
 * A daemon of the first release that still holds terminals here. Its programs cannot be moved, so
 * this daemon lists them with its own, and passes their clients on to it.
 */
#pragma once

#include "core/task/io.h"
#include "core/term/protocol.h"

struct daemon;

/* A zeroed one has no terminals. */
struct old_daemon {
    struct term_list list;
    bool is_heard; /* its list is known, or that there is none */
    struct condition heard;
};

/* Keeps `daemon->old_daemon` current. Returns when that has no terminals, or does not answer. */
void old_daemon_follow(struct task *task, struct daemon *daemon);
/* Ends the wait of old_daemon_await. */
void old_daemon_note_heard(struct old_daemon *old_daemon);
/* Waits, for a while, until its terminals are known. */
void old_daemon_await(struct task *task, struct old_daemon *old_daemon);

/* Sends it `first`, then joins it to the client until either of them leaves. */
void old_daemon_relay(struct task *task, const struct daemon *daemon, struct io *client,
                      const struct buf *first);
