/*
 * One sandbox's files as the mount shows them: what the sandbox last said, with the user's changes
 * on top. A node is an inode, and a dentry one of its names. Nothing here does I/O.
 */
#pragma once

#include "core/base/list.h"
#include "core/files/entry.h"

struct file;

struct tree {
    struct node *root;
    struct map *by_number;
    struct map *by_inode; /* nodes whose number is not that of their inode in the sandbox */
    uint64_t number_base; /* keeps the inode numbers of a mount's sandboxes apart */
    /* Counts events, so that an answer can be told from what happened since it was asked for. */
    uint64_t clock;
    size_t weight; /* about the bytes that its names and nodes take */
    struct list tombstones;
    void (*free_file)(struct node *node);
};

struct directory {
    struct map *by_name;
    struct list children; /* by cookie */
    uint64_t last_cookie;
    struct dentry *cursor; /* where the last readdir stopped */

    bool listed;     /* `children` is complete, though perhaps old */
    bool listing;    /* a listing is on its way */
    bool leased;     /* the kernel may keep what it was told about the children */
    bool queued;     /* for revalidation */
    bool has_locks;  /* a lock file was made here */
    bool remembered; /* from an earlier mount, and not yet compared with the sandbox */
    bool lost;       /* the sandbox removed it, and it stays for local work that is in it */
    int failure;     /* of the last attempt, at clock `failed` */
    uint64_t failed;
    uint64_t digest;
    uint64_t era;      /* of the changes being pushed for it; 0 if none are */
    uint64_t asked;    /* the clock when its last listing was asked for, */
    uint64_t answered; /* and when that came */
    int64_t asked_ms;  /* when the last attempt began */
    int64_t checked_ms;
    int64_t slept_ms; /* when an attempt last found the sandbox asleep */
};

struct node {
    struct tree *tree;
    struct dentry *names; /* none: the root, or removed */
    uint64_t lookups;     /* the kernel's references */
    uint32_t holds;       /* ours */
    enum file_type type;
    uint32_t mode;
    uint32_t links;
    uint64_t size;
    int64_t mtime;
    int64_t ctime;
    uint64_t number; /* st_ino */
    uint64_t inode;  /* in the sandbox */
    uint64_t stamp;  /* 0: the sandbox has not described our last change yet */
    bool made_here;
    bool unborn;    /* made here and not yet published */
    bool appeared;  /* the sandbox wrote it while the mount was looking */
    bool replaying; /* a write to it is waiting to be replayed */
    bool leased;    /* the kernel was allowed to keep a name of it */
    bool own_time;  /* a directory whose mtime comes from a local change */
    struct directory *directory;
    char *target;
    struct file *file; /* of a regular file that has been used */
};

/* Without a node it is a tombstone, which keeps an older answer from bringing the name back. */
struct dentry {
    struct node *parent;
    struct node *node;
    struct dentry *next_name;
    struct list_link in_directory;
    struct list_link in_tombstones;
    uint64_t cookie;
    uint64_t touched;     /* the clock of the last thing learnt or done */
    uint64_t arrived;     /* the clock when the sandbox came to have this node here */
    uint64_t doubt_stamp; /* the last report that local work made us ignore, */
    uint64_t doubt_asked; /* and its clock; 0 if there is none */
    uint32_t pins;        /* changes in the journal that concern this name */
    uint32_t moves;       /* those of them that bring the node here */
    bool unheard;         /* no report has been taken since our last change ended */
    bool in_listing;      /* only while one is being merged */
    bool placed;          /* the sandbox has this name, or will have when the journal is sent */
    char name[];
};

void tree_init(struct tree *tree, uint32_t slot, void (*free_file)(struct node *node));
/* Frees every node, whatever still refers to it. */
void tree_free(struct tree *tree);
/* Removes every name. None may be pinned. */
void tree_clear(struct tree *tree);
uint64_t tree_tick(struct tree *tree);

/* Makes a node under a free name. `inode` is the sandbox's number for it, or 0. */
NEVER_NULL struct node *tree_create(struct dentry *name, enum file_type type, uint64_t inode);
/* One that has a name and is not `except`, or NULL. */
struct node *tree_node_by_inode(const struct tree *tree, uint64_t inode, const struct node *except);
/* The sandbox has given our file this inode. Its st_ino stays. */
void tree_set_inode(struct node *node, uint64_t inode);
void tree_renumber(struct node *node, uint64_t inode);
void tree_set_target(struct node *node, const char *target);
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
NEVER_NULL struct dentry *tree_claim(struct node *directory, const char *name);
void tree_bind(struct dentry *name, struct node *node);
/* Leaves a tombstone. A directory must be empty, or have been bound elsewhere. */
void tree_unbind(struct dentry *name);
void tree_pin(struct dentry *name);
void tree_unpin(struct dentry *name);
/* Frees the tombstones that were touched before `clock`. */
void tree_sweep(struct tree *tree, uint64_t clock);

bool tree_is_empty(const struct node *directory);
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
/* The name, its own or an ancestor's, that the sandbox is yet to give it; or NULL. */
const struct dentry *tree_moving_name(const struct node *node);
/* The node that the sandbox has had at `path` since the clock `asked`; else NULL. */
struct node *tree_resolve(const struct tree *tree, const char *path, uint64_t asked);
