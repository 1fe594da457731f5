/*
 * The names and files of one sandbox. A dentry is a name: it holds what the sandbox last said about
 * it (remote.h), how many pending changes claim it (pending.h), and the node that the mount shows
 * there (view.h). A node is a file's identity, which it keeps through links and renames.
 *
 * An "order" is a value of tree_tick. Every question, report and result has one, so which of two
 * is newer is a comparison.
 */
#pragma once

#include "core/base/list.h"
#include "core/files/operation.h"

/* A stamp that the sandbox never gives, for content that is known to differ from all of its own. */
enum { STAMP_OUTDATED = 2 };

struct tree {
    struct node *root;
    struct map *by_number;
    struct map *by_inode; /* nodes whose number is not that of their inode in the sandbox */
    uint64_t number_base; /* keeps the inode numbers of a mount's sandboxes apart */
    uint64_t clock;
    size_t weight; /* about the bytes that its names and nodes take */
    struct list tombstones;
    void (*release)(struct node *node); /* before a node with a file or a directory is freed */
};

enum listing_state {
    LISTING_NONE,    /* only some of the children are known */
    LISTING_STORED,  /* by an earlier mount, and not compared with the sandbox since */
    LISTING_POLLED,  /* complete when it was taken */
    LISTING_WATCHED, /* and every change since has been reported */
};

struct directory {
    struct map *by_name;
    struct list children; /* by cookie */
    uint64_t last_cookie;
    struct dentry *cursor; /* where the last readdir stopped */

    enum listing_state listing;
    bool own_time;               /* its mtime comes from a local change */
    uint64_t digest;             /* of the listing, while no name has had other news; else 0 */
    uint64_t asked;              /* the order of the listing */
    uint64_t doubted;            /* the order at which a change may last have been missed */
    struct freshness *freshness; /* the host's */
};

/* What a regular file has besides, once it has been used. */
struct file {
    struct revision *revision; /* while it is being written */
    struct list writes;        /* its pending saves and appends, oldest first */
    uint32_t opens;
    uint32_t writers;
    uint64_t generation;            /* rises whenever the content is another */
    uint64_t edited;                /* the order at which its last write left the journal */
    struct file_expectation digest; /* of the content without `revision`; else EXPECT_ANYTHING */
    bool is_text;
    bool made_here;
    bool was_synced;         /* by fsync, so a rename of it is urgent too */
    char *lost_path;         /* where the sandbox took it from while it was open for writing */
    char *backup_path;       /* where an editor moved the old version to make way for this */
    struct content *content; /* the host's */
};

struct node {
    struct tree *tree;
    struct dentry *names; /* none: the root, or removed */
    uint64_t lookups;     /* the kernel's references */
    uint32_t holds;       /* ours */
    uint32_t claims;      /* pending changes and readers, for whom it stays as it is */
    enum file_type type;
    uint32_t mode;
    uint32_t links;
    bool appeared;   /* the sandbox wrote it while the mount was looking */
    bool leased;     /* the kernel was allowed to keep a name of it */
    bool told_stale; /* the kernel has dropped its attributes and has been given none since */
    bool replaying;  /* a write to it is waiting to be replayed for inotify */
    uint64_t size;
    int64_t mtime;
    int64_t ctime;
    uint64_t number; /* st_ino */
    uint64_t inode;  /* in the sandbox */
    uint64_t stamp;  /* of the sandbox's version that it builds on; 0 while that is not known */
    uint64_t heard;  /* the order of the newest report that it has followed */
    struct directory *directory;
    char *target;
    struct file *file;
};

/* Where a name's `remote` comes from. */
enum report_source {
    REPORT_LISTED,
    REPORT_PUSHED,
    REPORT_INFERRED, /* from the result of a change, or from a read */
};

/* What the view has yet to take from `remote`. */
enum report_news { NEWS_NONE, NEWS_REPORTED, NEWS_WRITTEN };

/* Without a node or a claim it is a tombstone, which keeps an older listing from undoing that. */
struct dentry {
    struct node *parent;
    struct node *node;
    struct dentry *next_name;
    struct list_link in_directory;
    struct list_link in_tombstones;
    uint64_t cookie;

    struct file_entry remote; /* its target is owned */
    uint64_t heard;           /* the order of `remote` */
    uint64_t arrived;         /* the order since which the sandbox has this node here */
    uint32_t claims;
    uint32_t moves;  /* those of the claims that bring the node here */
    uint8_t source;  /* enum report_source */
    uint8_t news;    /* enum report_news */
    bool placed;     /* the node stands for what the sandbox has here, or will have */
    bool in_listing; /* only while one is being taken */
    char name[];
};

void tree_init(struct tree *tree, uint32_t slot, void (*release)(struct node *node));
/* Frees every node, whatever still refers to it. */
void tree_free(struct tree *tree);
/* Removes every name. None may be claimed. */
void tree_clear(struct tree *tree);
uint64_t tree_tick(struct tree *tree);

/* Makes a node under a free name. `inode` is the sandbox's number for it, or 0. */
NEVER_NULL struct node *tree_create(struct dentry *name, enum file_type type, uint64_t inode);
NEVER_NULL struct file *tree_file(struct node *node);
struct revision *tree_revision(const struct node *node);
/* As the mount shows it. The target is borrowed. */
struct file_entry tree_entry(const struct node *node);
/* One that has a name and is not `except`, or NULL. */
struct node *tree_node_by_inode(const struct tree *tree, uint64_t inode, const struct node *except);
/* The sandbox has given our file this inode. Its st_ino stays. */
void tree_set_inode(struct node *node, uint64_t inode);
void tree_renumber(struct node *node, uint64_t inode);
void tree_set_target(struct node *node, const char *target);
void tree_set_remote(struct dentry *name, const struct file_entry *entry);
/* What one more name would add to `weight`. `target` may be NULL. */
size_t tree_weight_of(const char *name, const char *target);
struct node *tree_hold(struct node *node);
/* A node goes with its last name, hold and lookup. NULL is allowed. */
void tree_release(struct node *node);
void tree_forget(struct node *node, uint64_t lookups);
bool tree_is_removed(const struct node *node);

/* A dentry stays valid until tree_sweep. */
struct dentry *tree_find(const struct node *directory, const char *name);
struct node *tree_child(const struct node *directory, const char *name);
/* Finds it, or makes a tombstone. */
NEVER_NULL struct dentry *tree_name(struct node *directory, const char *name);
void tree_bind(struct dentry *name, struct node *node);
/* Among its node's names. */
void tree_put_last(struct dentry *name);
/* A directory must be empty, or have been bound elsewhere. */
void tree_unbind(struct dentry *name);
void tree_unbind_below(struct node *top);
void tree_claim(struct dentry *name);
void tree_unclaim(struct dentry *name);
/* Frees the tombstones that were heard of before `order`. */
void tree_sweep(struct tree *tree, uint64_t order);

/* Its names, to free, for a loop that may change them. */
NEVER_NULL struct dentry **tree_names(const struct node *node, size_t *count);
/* All that is below `top`, parents first, to free. Unless `into_moving`, none below a moving name.
 */
NEVER_NULL struct dentry **tree_names_below(const struct node *top, bool into_moving,
                                            size_t *count);
bool tree_is_empty(const struct node *directory);
bool tree_contains(const struct node *directory, const struct node *node);
/* The first dentry after this cookie, or NULL. */
struct dentry *tree_after_cookie(struct node *directory, uint64_t cookie);
struct dentry *tree_next_sibling(const struct dentry *name);
/* Walks all that is below `top`, parents first, from `name` (NULL at first). Tombstones too. */
struct dentry *tree_walk(const struct node *top, const struct dentry *name, bool descend);
/* NULL for the root and for what is removed. */
struct node *tree_parent(const struct node *node);
size_t tree_depth(const struct node *node);
NEVER_NULL char *tree_name_path(const struct dentry *name);
/* By its first name. It must not be removed. */
NEVER_NULL char *tree_path(const struct node *node);
/* The last node that exists along `path`; `*rest` is what is left of the path. */
NEVER_NULL struct node *tree_descend(const struct tree *tree, const char *path, const char **rest);
/* The name that the mount shows at `path`, or NULL. */
struct dentry *tree_lookup(const struct tree *tree, const char *path);
/* The name, its own or an ancestor's, that the sandbox is yet to give it; or NULL. */
const struct dentry *tree_moving_name(const struct node *node);
/* The node that the sandbox has had at `path` since the order `asked`; else NULL. */
struct node *tree_resolve(const struct tree *tree, const char *path, uint64_t asked);
