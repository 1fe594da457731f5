/* Knowing what directories hold: how long a listing is believed, and when to wait for one. */
#pragma once

#include "fs/volume/volume.h"

enum listing_purpose {
    LISTING_LOOKUP,
    LISTING_READDIR,
    LISTING_MISSING, /* a name is not in it, so an old listing is as good as none */
    LISTING_CURRENT, /* unless changes are pushed, it must be asked for now */
};

int listing_need(struct node *directory, const struct demand *demand, enum listing_purpose purpose);
/* Waits until the sandbox has `node` where the tree has it. */
int listing_need_settled(const struct node *node, const struct demand *demand);
bool listing_is_watched(const struct volume *volume, const struct directory *directory);
/* Whether what was learnt at `then` is believed at `now`, without changes being pushed. */
bool listing_is_recent(const struct volume *volume, int64_t then, int64_t now);
/* Whether the kernel may keep what it is told about the children. Says that it is being told. */
bool listing_lease(struct node *directory);

/* A directory made here is known to be empty. */
void listing_begin_empty(struct node *directory);
/* No listing so far is believed any more, except while its changes are pushed. */
void listing_expire(struct volume *volume);
