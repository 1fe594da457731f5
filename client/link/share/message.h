/*
 * What is said on the sharing process's socket before it carries a session. Both ends are of one
 * build. The asker says SHARE_ASK and gets SHARE_UP or SHARE_DOWN at once. It may then say
 * SHARE_JOIN, and gets any number of SHARE_LOG and one SHARE_OUTCOME. Or it says only
 * SHARE_PREPARE or SHARE_PRECONNECT.
 */
#pragma once

#include "core/base/pack.h"
#include "core/link/byte_pipe.h"

/* The hidden command of that process. Its operands are the provider's name and the address. */
#define SHARE_COMMAND "share-links"
/* Its starter has made the socket. */
enum { SHARE_LISTENER_FD = 3 };

enum share_message {
    SHARE_PRECONNECT, /* it is not known yet which sandbox may be dialled */
    SHARE_PREPARE,    /* a shared report, of a sandbox that is about to be joined */
    SHARE_ASK,        /* a sandbox's id */
    SHARE_UP,         /* a shared report */
    SHARE_DOWN,
    SHARE_JOIN,    /* whether the user asked for it; a shared report */
    SHARE_LOG,     /* a line */
    SHARE_OUTCOME, /* an error's code, kind and text; the machine; a shared report */
};

struct share_talk {
    struct byte_pipe *pipe;
    struct buf input;
    struct buf draft;
};

/* Sends the draft, and empties it. */
int share_send(struct task *task, struct share_talk *talk, enum share_message kind,
               int64_t deadline);
/* Returns the next one's kind. `in` is valid until the next call. */
int share_receive(struct task *task, struct share_talk *talk, int64_t deadline, struct unpack *in);
void share_hang_up(struct task *task, struct share_talk *talk);
