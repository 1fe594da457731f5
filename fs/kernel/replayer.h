/* The helper process of replay.h. */
#pragma once

#include <sys/types.h>

/* easel's hidden command that runs it, with the operands DEVICE and MOUNT_POINT. */
#define REPLAYER_COMMAND "replay-events"

/* A message is one of these, a path, a NUL and, for a rename, the old path. */
enum replayer_action {
    REPLAYER_CREATE,
    REPLAYER_MKDIR,
    REPLAYER_SYMLINK,
    REPLAYER_SOCKET,
    REPLAYER_UNLINK,
    REPLAYER_RMDIR,
    REPLAYER_RENAME,
    REPLAYER_WRITE,
    REPLAYER_ATTRIBUTES,
    REPLAYER_LOOK,
};

enum { REPLAYER_MESSAGE_LIMIT = 9000 };

/* On its standard input it sends its pid at first, and again when it has done each message. */
void replayer_run(dev_t device, const char *point);
