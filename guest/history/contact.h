/* How the guest's other processes reach the recorder. There is one for each root. */
#pragma once

#include "core/base/pack.h"
#include "core/task/io.h"

#define CONTACT_SOCKET "socket"
#define CONTACT_LOCK "lock"

/* What a message begins with. Each of the first three is answered by an empty one. */
enum contact_note {
    CONTACT_CLAIM, /* {deadline, is deep, path, another or ""}: the user is about to change them */
    CONTACT_RELEASE, /* and has done so */
    CONTACT_ROOM,    /* {bytes} that are wanted on the disk */
    CONTACT_TURN,    /* {terminal, when it began}. It ends with the connection */
    CONTACT_ASK,     /* then a request of core/history/timeline.h */
    CONTACT_STOP,
};

/* A connection, from either end. */
struct contact {
    struct io *io; /* NULL: there is none */
    struct buf received;
    struct buf message;
    struct buf draft;
    struct buf unsent;
};

NEVER_NULL char *contact_folder(const char *store, const char *root);

enum contact_effort {
    CONTACT_IF_RUNNING,
    CONTACT_REVIVE, /* starts it again if it was killed */
    CONTACT_START,
};

/* Starting blocks for a moment, in which a small tree's baseline is taken. Close it either way. */
int contact_open(uv_loop_t *loop, const char *store, const char *root, enum contact_effort effort,
                 struct contact *contact);
void contact_close(struct contact *contact);

/* Adds the draft to what is unsent, and empties it. */
void contact_put(struct contact *contact);
int contact_flush(struct task *task, struct contact *contact, int64_t deadline);
/* `*message` is valid until the next call. */
int contact_receive(struct task *task, struct contact *contact, int64_t deadline,
                    struct unpack *message);
