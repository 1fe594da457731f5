/*
 * A daemon of the first release that still holds terminals here. Its programs cannot be moved, so
 * this daemon lists them with its own, and passes their clients on to it.
 */
#pragma once

#include "core/task/io.h"
#include "core/term/protocol.h"

struct daemon;

/* A zeroed one has no terminals. */
struct elder {
    struct term_list list;
    bool is_heard; /* its list is known, or that there is none */
    struct condition heard;
};

/* Keeps `daemon->elder` current. Returns when the elder has no terminals, or does not answer. */
void elder_follow(struct task *task, struct daemon *daemon);
/* Ends the wait of elder_await. */
void elder_note_heard(struct elder *elder);
/* Waits, for a while, until its terminals are known. */
void elder_await(struct task *task, struct elder *elder);

/* Sends it `first`, then joins it to the client until either of them leaves. */
void elder_relay(struct task *task, const struct daemon *daemon, struct io *client,
                 const struct buf *first);
