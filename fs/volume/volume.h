/*
 * One sandbox in a mount. The modules of this folder share its state.
 *
 * A request from the kernel is answered without waiting whenever it can be. A function that takes a
 * `struct demand` returns 0 if what is needed is at hand, a negative errno, or DEMAND_WAIT after
 * starting whatever will bring it. The request is then run again from its start at each signal of
 * `progress`. So no request ever waits between looking at the tree and changing it.
 */
#pragma once

#include "client/files/files.h"
#include "fs/tree/tree.h"

enum { DEMAND_WAIT = 1 };

struct demand {
    uint64_t since;  /* the tree's clock when the request came */
    int64_t started; /* clock_ms then */
    int32_t pid;
    bool passive;        /* takes what is cached and starts nothing */
    uint64_t generation; /* of the content that it last waited for */
};

enum volume_event {
    EVENT_CREATED,
    EVENT_REMOVED,
    EVENT_WRITTEN,
    EVENT_MODE,
    EVENT_MOVED,
};

struct volume;

/* What all volumes of a mount have in common. */
struct volume_host {
    bool use_guest;
    bool read_only;
    struct cache *cache;
    /* What the kernel remembers of this node is out of date. */
    void (*stale)(void *context, struct node *node);
    /* The sandbox did this to `node`, at `name`. Only a move has `from`. */
    void (*happened)(void *context, enum volume_event event, struct node *node,
                     const struct dentry *name, const struct dentry *from);
    /* The sandbox has been deleted, so nothing more will happen. */
    void (*gone)(struct volume *volume);
    void *context;
};

enum volume_reach { REACH_UNKNOWN, REACH_AWAKE, REACH_ASLEEP, REACH_OFFLINE, REACH_GONE };

struct volume {
    struct tree tree;
    const struct volume_host *host;
    struct sandbox *sandbox;
    uint32_t slot;
    bool trusted;
    bool reported_dead;
    struct condition progress;
    struct replay *replay; /* the kernel side's */

    /* The rest is set up at the first access. */
    struct files *files;
    struct task_group *tasks;
    int cache_folder;
    struct outbox *outbox;
    struct list surveys; /* under way, oldest first */
    uint64_t expired;    /* the clock of the last listing_expire */
    struct scan *scan;
    struct recheck *recheck;
    struct prefetch *prefetch;
    struct list revisions;
    struct condition revised;
    size_t handles;
    size_t writers; /* handles and jobs that may make a revision */

    struct files_traits traits; /* size_max is 0 until the first contact */
    enum files_state state;
    enum volume_reach reach;
    uint64_t era; /* rises at each gap in the pushed changes */
    size_t catching_up;
    bool probing;
    bool waking;
    uint64_t woke;              /* the clock when an attempt to wake last ended */
    uint64_t troubled;          /* the clock of the last failure to reach it, */
    struct error trouble;       /* and that failure, until something succeeds */
    struct error local_problem; /* on this computer; it stays until a sync has reported it */
    char reason[48];            /* who made the last demand that may wake */
    int64_t used_ms;

    struct map *departed;    /* what the mount had seen of files that the sandbox then removed */
    struct node *last_large; /* held: the likeliest source for a delta */
    struct node *vacated;    /* held: the file that was last renamed, */
    char *vacated_path;      /* from here, */
    int64_t vacated_ms;      /* then */
};

NEVER_NULL struct volume *volume_new(const struct volume_host *host, struct sandbox *sandbox,
                                     uint32_t slot);
void volume_free(struct task *task, struct volume *volume);
struct volume *volume_of(const struct node *node);

/* Opens its journal and cache, unless they are open, and sends what the journal holds. */
int volume_activate(struct volume *volume, struct error *error);
/* Gives back all that it holds for a sandbox that has gone, once nothing is open or unsent. */
void volume_retire(struct task *task, struct volume *volume);
bool volume_is_active(const struct volume *volume);
/* Follows the sandbox's last reported state, and the user's trust. */
void volume_follow(struct volume *volume);
/* Whether it was reported gone, and now there is a sandbox of that id again. */
bool volume_has_returned(const struct volume *volume);
bool volume_is_asleep(const struct volume *volume);
/* Whether changes are being pushed. */
bool volume_is_live(const struct volume *volume);
/* Whether each listing and file costs a request, and few are to spare. */
bool volume_is_short_of_budget(const struct volume *volume);
/* Starts making the tree as new as the sandbox is now. It wakes nothing. */
void volume_catch_up(struct volume *volume);
bool volume_is_catching_up(const struct volume *volume);

struct demand volume_demand(struct volume *volume, int32_t pid);
/* The file is being read, so a save beside it may be a new version of it. */
void volume_note_read(struct node *node);
int volume_need_writable(struct volume *volume);

void volume_note_problem(struct volume *volume, const struct error *error);
/* Lets waiting requests run again. */
void volume_advance(struct volume *volume);
void volume_stale(struct node *node);
void volume_stale_all(struct volume *volume);
