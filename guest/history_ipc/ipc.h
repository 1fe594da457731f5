/* How the guest's other processes reach the recorder. There is one for each root. */
#pragma once

#include "core/base/pack.h"
#include "core/task/io.h"

#define IPC_SOCKET "socket"
#define IPC_LOCK "lock"

enum { IPC_CLAIM_PATHS = 128 }; /* at most, in one claim */

enum ipc_claim {
    IPC_CLAIM_CHANGE,
    IPC_CLAIM_DEEP,    /* with all that lies below the paths */
    IPC_CLAIM_REMOVAL, /* so what another puts there meanwhile is not the user's */
};

/* What a message begins with. Each of the first three is answered by an empty one. */
enum ipc_message {
    IPC_CLAIM,   /* {deadline, enum ipc_claim, path...}: the user is about to change them */
    IPC_RELEASE, /* and has done so */
    IPC_SPACE,   /* {bytes} that are wanted on the disk */
    IPC_TURN,    /* {terminal, when it began}. It ends with the connection */
    IPC_ASK,     /* then a request of core/history/timeline.h */
    IPC_STOP,
};

/* A connection, from either end. */
struct ipc {
    struct io *io; /* NULL: there is none */
    struct buf received;
    struct buf message;
    struct buf draft;
    struct buf unsent;
};

NEVER_NULL char *ipc_folder(const char *store, const char *root);

enum ipc_start_mode {
    IPC_IF_RUNNING,
    IPC_REVIVE, /* starts it again if it was killed */
    IPC_START,
};

/* Starting blocks for a moment, in which a small tree's baseline is taken. Close it either way. */
int ipc_open(uv_loop_t *loop, const char *store, const char *root, enum ipc_start_mode effort,
             struct ipc *ipc);
void ipc_close(struct ipc *ipc);

/* Adds the draft to what is unsent, and empties it. */
void ipc_put(struct ipc *ipc);
int ipc_flush(struct task *task, struct ipc *ipc, int64_t deadline);
/* `*message` is valid until the next call. */
int ipc_receive(struct task *task, struct ipc *ipc, int64_t deadline, struct unpack *message);
