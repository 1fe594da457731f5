/* How the process that was started on a pipe gives that pipe to the one that holds the session. */
#pragma once

#include <stdint.h>

struct handover {
    int read_fd;
    int write_fd;
    uint64_t received; /* from the client's opening */
};

/* `socket` is a connected Unix socket. Both return 0 or a negative errno. */
int handover_send(int socket, const struct handover *handover);
int handover_receive(int socket, struct handover *handover);

/* Where the holder of a session listens. */
char *handover_path(const char *runtime_dir, uint64_t session);
