/* The file in which easel-local tells its clients where it listens. */
#pragma once

enum {
    HOST_FILE_VERSION = 1,
    /* Rises when the host learns new calls, so that a client can tell one that needs a restart. */
    HOST_REVISION = 1,
};
