/*
 * One sandbox in a mount: its model, and what this folder needs to carry that model's effects out.
 *
 * A request from the kernel is answered without waiting whenever it can be. A function that takes a
 * `struct demand` returns 0 if what is needed is at hand, a negative errno, or DEMAND_WAIT after
 * starting whatever will bring it. The request is then run again from its start at each signal of
 * `progress`. So no request ever waits between looking at the model and changing it.
 */
#pragma once

#include "client/files/files.h"
#include "fs/model/model.h"

enum { DEMAND_WAIT = 1 };

enum demand_kind {
    DEMAND_WAKES,
    DEMAND_QUIET,   /* the mount's own, which wakes nothing */
    DEMAND_PASSIVE, /* takes what is cached and starts nothing */
};

struct demand {
    uint64_t since;  /* the order at which the request came */
    int64_t started; /* clock_ms then */
    int32_t pid;
    enum demand_kind kind;
    uint64_t generation; /* of the content that it last waited for */
};

struct volume;

/* What all volumes of a mount have in common. */
struct volume_host {
    bool use_guest;
    bool read_only;
    struct cache *cache;
    struct saves *saves;
    /* What the kernel remembers of this node is out of date. */
    void (*stale)(void *context, struct node *node);
    /* The sandbox did this to the node at `name`. Only a move has `from`. */
    void (*happened)(void *context, enum model_event event, const struct dentry *name,
                     const struct dentry *from);
    /* The sandbox has been deleted, so nothing more will happen. */
    void (*gone)(struct volume *volume);
    void *context;
};

enum connectivity {
    CONNECTIVITY_UNKNOWN,
    CONNECTIVITY_AWAKE,
    CONNECTIVITY_ASLEEP,
    CONNECTIVITY_OFFLINE,
    CONNECTIVITY_GONE
};

struct volume {
    struct model model;
    const struct volume_host *host;
    struct sandbox *sandbox;
    bool is_hidden; /* it only sends a journal that another mount has left */
    bool trusted;
    bool reported_dead;
    struct condition progress;
    struct pinner *pinner;
    struct replay *replay; /* the kernel side's */

    /* The rest is set up at the first access. */
    struct files *files;
    struct task_group *tasks;
    struct cache_folder *cache;
    struct journal *journal;
    struct outbox *outbox;
    struct relister *relister;
    struct list_ahead *list_ahead;
    struct prefetch *prefetch;
    struct list writers;
    struct condition writing;  /* a writer has been added */
    struct condition unstored; /* something may be worth storing */
    struct condition auditing;
    size_t handles;
    size_t copies;         /* jobs that are making a body */
    uint64_t expired;      /* no listing from before this order is believed, unless it is watched */
    uint64_t last_barrier; /* the last lock or sync, which promised that earlier changes show */

    struct files_traits traits; /* size_max is 0 until the first contact */
    enum files_state state;
    enum connectivity connectivity;
    size_t catching_up;
    size_t audits_awaited;
    bool is_auditing;
    bool probing;
    bool waking;
    uint64_t woke;              /* the order at which an attempt to wake last ended */
    uint64_t troubled;          /* that of the last failure to reach it, */
    struct error trouble;       /* and that failure, until something succeeds */
    struct error local_problem; /* on this computer; it stays until a sync has reported it */
    char reason[48];            /* who made the last demand that may wake */
    int64_t used_ms;
    int64_t fetched_ms; /* when a fetch last ended */

    uint64_t merges;
    char *merged_path;
    char *guarded_path;      /* the last symlink that was not followed for want of trust */
    struct node *last_large; /* held: the likeliest source for a delta */
};

struct volume *volume_of(const struct node *node);
struct volume *volume_of_model(const struct model *model);
uint64_t volume_tick(struct volume *volume);

bool volume_is_active(const struct volume *volume);
bool volume_is_asleep(const struct volume *volume);
/* Whether changes are being pushed. */
bool volume_is_live(const struct volume *volume);
/* Whether each listing and file costs a request, and few are to spare. */
bool volume_is_short_of_budget(const struct volume *volume);

struct demand volume_demand(struct volume *volume, int32_t pid, enum demand_kind kind);
enum access_intent volume_intent(const struct demand *demand);
int volume_need_writable(struct volume *volume);

void volume_note_problem(struct volume *volume, const struct error *error);
/* Lets waiting requests run again. */
void volume_advance(struct volume *volume);
void volume_stale(struct node *node);
void volume_stale_all(struct volume *volume);
