/*
 * What a mount decides about one sandbox's files. The functions of this folder are its events: what
 * the user does (edit.h, revision.h), what the sandbox reports (remote.h) and what became of a
 * change (settle.h). They do no I/O and never wait. Every effect, and the clock, goes through the
 * host, which is fs/driver in the product and tests/sim in the simulator.
 */
#pragma once

#include "core/base/buf.h"
#include "core/base/error.h"
#include "fs/model/tree.h"

struct change;
struct history;
struct model;

/* Who makes a change, or reads. */
struct author {
    uint64_t program; /* a thread group; 0 if it is not known */
    int32_t session;  /* its login session */
};

enum model_event { EVENT_CREATED, EVENT_REMOVED, EVENT_WRITTEN, EVENT_MODE, EVENT_MOVED };

enum doubt {
    DOUBT_UNWATCHED, /* the listing was right a moment ago, but changes are no longer reported */
    DOUBT_WRONG,
};

/* What the user is told, once. */
enum trouble {
    TROUBLE_PARKED,
    TROUBLE_DROPPED,
    TROUBLE_DAMAGED,
};

/* Functions that return an int give 0 or a negative errno, and then have changed nothing. */
struct model_host {
    int64_t (*now)(struct model *model); /* nanoseconds since 1970 */
    bool (*is_running)(struct model *model, uint64_t program);

    /* The kernel's leases. */
    void (*stale)(struct node *node);
    /* The sandbox did this to the node at `name`. Only a move has `from`. */
    void (*happened)(enum model_event event, const struct dentry *name, const struct dentry *from);

    /* The link. */
    void (*list_again)(struct node *directory, enum doubt doubt);
    /* There is something new to send or to collect, or the batch with `withdrawn` is to be cut. */
    void (*work)(struct model *model, const struct change *withdrawn);

    /* The journal. Together with writing `change`, `earlier` is rewritten or, if it is `gone`,
     * removed. */
    int (*write_change)(struct model *model, struct change *change, struct change *earlier,
                        bool gone);
    /* Its bodies go too. */
    void (*remove_change)(struct model *model, struct change *change);
    void (*store_histories)(struct model *model);
    int (*write_body)(struct model *model, const struct buf *bytes, uint64_t *body, uint64_t *hash);
    /* A body with one of the user's delivered saves. */
    int (*revive_body)(struct model *model, const struct file_expectation *saved, uint64_t *body,
                       uint64_t *hash);
    bool (*read_body)(struct model *model, uint64_t body, struct buf *bytes);
    void (*remove_body)(struct model *model, uint64_t body);
    /* Nothing more is written to the node's revision. Gives the hash of its body. */
    int (*seal)(struct node *node, uint64_t size, uint64_t *hash);

    /* Content. `read` gives what the mount shows, if all of that is on this computer. */
    bool (*read)(struct node *node, struct buf *bytes);
    /* Its content, without the revision, has this digest and may be asked for by `load`. */
    void (*keep)(struct node *node, const struct file_expectation *digest);
    void (*keep_bytes)(struct model *model, const struct file_expectation *digest,
                       const struct buf *bytes);
    /* May give other bytes, or more. */
    bool (*load)(struct model *model, const struct file_expectation *digest, struct buf *bytes);
    void (*discard)(struct model *model, const struct file_expectation *digest);
    /* It is about to lose a name, and its handles must outlive that. */
    void (*secure)(struct node *node);
    /* What is cached of it is no longer its content. `seen`: the kernel has the new one. */
    void (*outdated)(struct node *node, bool seen);
    /* What is cached of it has `node->stamp` now, by a report of this order or 0. */
    void (*confirmed)(struct node *node, uint64_t order);
    /* The sandbox has this save or append, so its body is part of the version that is cached. */
    void (*delivered)(struct node *node, const struct change *change);
    void (*revision_ended)(struct node *node);

    /* Merging, as in fs/content/merge.h. */
    bool (*is_text)(const struct buf *content);
    bool (*merge)(const struct buf *base, const struct buf *ours, const struct buf *theirs,
                  struct buf *merged);
    bool (*reverts)(const struct buf *before, const struct buf *after, const struct buf *later);

    /* Telling the user. `unsent` moves the change's body to the conflicts. */
    int (*unsent)(struct model *model, const struct change *change, const char *path);
    int (*overwritten)(struct model *model, const char *path, const struct buf *lost,
                       const struct buf *base);
    void (*merged)(struct model *model, const char *path);
    /* The sandbox has rewritten or removed this save of the user's. */
    void (*replaced)(struct model *model, const char *path, const struct file_expectation *saved);
    void (*trouble)(struct model *model, enum trouble trouble, const struct change *change,
                    int code);

    void (*release)(struct node *node); /* frees `content` or `freshness` */

    /* A save from this size is withdrawn, not finished for the sake of order, if it is undone. */
    uint64_t large_size;
};

struct model {
    struct tree tree;
    const struct model_host *host;
    bool merges;
    bool moves_anything; /* else only regular files keep their node when the sandbox moves them */

    struct list queries; /* listings under way, oldest first */
    struct map *missed;  /* directories whose changes came before their listing */
    uint64_t gap;        /* the order at which changes were last missed everywhere */
    uint64_t edition;    /* rises with each report that changes something */

    /* The file that was last renamed to a free name, which may be an editor's backup. */
    struct node *vacated; /* held */
    char *vacated_path;
    int64_t vacated_time;

    struct pending *pending;
    struct histories *histories;
    struct map *audits; /* the paths that are queued (audit.h) */
};

/* `journal` is random, and names this run's changes. */
void model_init(struct model *model, const struct model_host *host, uint32_t slot,
                uint64_t journal);
/* Calls nothing of the host's but `release`. */
void model_free(struct model *model);

static inline struct model *model_of(const struct node *node)
{
    return CONTAINER_OF(node->tree, struct model, tree);
}

static inline int64_t model_now(struct model *model)
{
    return model->host->now(model);
}
