/* Knowing what directories hold: fetching listings, and deciding how long one is believed. */
#pragma once

#include "fs/volume/volume.h"

enum listing_purpose {
    LISTING_LOOKUP,
    LISTING_READDIR,
    LISTING_MISSING, /* a name is not in it, so an old listing is as good as none */
    LISTING_CURRENT, /* unless changes are pushed, it must be asked for now */
};

void listing_open(struct volume *volume);
void listing_close(struct volume *volume);

int listing_need(struct node *directory, const struct demand *demand, enum listing_purpose purpose);
/* Waits until the sandbox has `node` where the tree has it. */
int listing_need_settled(const struct node *node, const struct demand *demand);
bool listing_is_revalidating(const struct volume *volume);
/* The node that the sandbox has had at `path` since the clock `asked`; else NULL. */
struct node *listing_resolve(const struct volume *volume, const char *path, uint64_t asked);
/* Whether the kernel may keep what it is told about the children. Says that it is being told. */
bool listing_lease(struct node *directory);

/* Lists a directory that was looked up, so that a watch on it works even if nobody reads it. */
void listing_anticipate(const struct dentry *name);
/* A directory made here is known to be empty. */
void listing_begin_empty(struct node *directory);
/* No listing so far is believed any more, except while its changes are pushed. */
void listing_expire(struct volume *volume);
/* Where changes are pushed, fetches a listing again in the background, and believes it briefly. */
void listing_recheck(struct node *directory);
void listing_recheck_below(struct node *top);
/* The same, but not believing it, for the last listed directory on the way to `path`. */
void listing_recheck_path(struct volume *volume, const char *path);
/* A change in the directory at `path` may have overtaken its listing. */
void listing_note_early_change(struct volume *volume, const char *path);
/* Frees the tombstones that no listing under way could contradict. */
void listing_tidy(struct volume *volume);
