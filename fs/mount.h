/* A mount's life, from start to end. */
#pragma once

#include "client/sandbox/sandbox.h"

struct mount_options {
    const char *point;       /* resolved */
    struct sandbox *sandbox; /* NULL: all of them */
    bool use_guest;
    bool read_only;
    void (*ready)(void *context); /* called once it is usable */
    void *context;
};

/* Serves the mount until it is unmounted, or the process is told to end. */
int mount_run(struct task *task, struct client *client, const struct mount_options *options,
              struct error *error);
