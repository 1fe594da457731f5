/* How the process that was started on a pipe gives that pipe to the one that holds the session. */
#pragma once

#include <stdbool.h>
#include <stdint.h>

struct handover {
    int read_fd;
    int write_fd;
    uint64_t received; /* from the client's opening */
    bool is_shared;    /* the pipe is a stream of a shared connection */
    bool is_unbegun;   /* see WELCOME_UNBEGUN */
};

/* `socket` is a connected Unix socket. Both return 0 or a negative errno. */
int handover_send(int socket, const struct handover *handover);
int handover_receive(int socket, struct handover *handover);

/* Where the holder of a session listens. */
char *handover_path(const char *runtime_dir, uint64_t session);
