/* What `easel-guest link` gives to the services that it runs; their table is in services.c. */
#pragma once

#include "core/base/list.h"
#include "core/link/channel.h"

struct map;
struct notifier;
struct work;

/* The same for every service of one link. */
struct guest {
    const char *root;          /* the provider's root: absolute, and made if it was missing */
    const char *runtime_dir;   /* private to this user and sandbox, outside root; for sockets */
    const char *program;       /* this binary, for starting a daemon */
    const char *store;         /* private too, and outlives a restart; NULL if there is none */
    struct work *work;         /* see guest/work.h */
    struct map *jobs;          /* the commands that are running, by job number */
    uint64_t machine;          /* see folders_machine */
    struct notifier *notifier; /* NULL unless the client listens for changes to files */
    int64_t expire_kept_at;
    struct list receipts;       /* of the journals that have a batch running */
    struct list locks;          /* on files, for the client */
    bool has_pipe;              /* false from the end of a connection until the next */
    struct condition heartbeat; /* see session_new */
};

/*
 * Runs as a task of its own for each channel that the client opens. When it returns the channel
 * is closed for it: plainly after 0, else with that code and `error` as the reason. The task is
 * cancelled when the session ends.
 */
typedef int service_fn(struct task *task, struct guest *guest, struct channel *channel,
                       const struct buf *opening, struct error *error);

/* Serves a channel to its end, and closes it. */
void services_serve(struct task *task, struct guest *guest, struct channel *channel);
