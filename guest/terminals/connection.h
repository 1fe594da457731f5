/*
 * One client of the daemon: it views a terminal or follows the list of them. Ahead of the client's
 * first message, the link that relays it sends one of its own: the folder that programs start in.
 */
#pragma once

#include "core/task/io.h"
#include "core/term/console.h"
#include "guest/terminals/daemon.h"

struct connection {
    struct list_link link; /* in its terminal's connections, or in the daemon's listers */
    struct daemon *daemon;
    struct io *io;
    struct buf inbox;
    struct buf outbox;
    struct condition sendable;

    struct hosted *hosted;
    struct viewer *viewer;
    bool is_for_old_daemon; /* it has asked for a terminal that the old daemon holds */

    bool lists;
    bool roster_unanswered;
    uint64_t roster_version;
};

/* Takes over `io`, and serves it in a task of the daemon's. */
void connection_start(struct daemon *daemon, struct io *io);
/* Sends what is in the outbox. */
void connection_flush(struct connection *connection);
/* Stops viewing or listing. Later messages are ignored. */
void connection_leave(struct connection *connection);
void connection_refuse(struct connection *connection, enum term_refusal refusal, const char *text);
void connection_roster_changed(struct daemon *daemon);
/* If it is still the present one. */
void connection_withdraw_offer(struct daemon *daemon, uint64_t id);
