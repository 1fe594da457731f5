/* How long a directory's listing is believed. */
#pragma once

#include "fs/driver/volume.h"

struct freshness {
    bool is_listing;  /* a listing is on its way */
    bool is_queued;   /* to be listed again */
    bool is_deferred; /* until the subtrees that are on their way have come */
    bool is_leased;   /* the kernel may keep what it was told about the children */
    bool has_locks;   /* a lock file was made here */
    int failure;      /* of the last attempt, at the order `failed` */
    uint64_t failed;
    uint64_t answered; /* the order at which its last listing came */
    int64_t asked_ms;  /* when the last attempt began */
    int64_t checked_ms;
    int64_t slept_ms; /* when an attempt last found the sandbox asleep */
};

NEVER_NULL struct freshness *freshness_of(const struct node *directory);
bool freshness_is_watched(const struct node *directory);
/* Whether what was learnt at `then` is believed at `now`, without changes being pushed. */
bool freshness_is_recent(const struct volume *volume, int64_t then, int64_t now);
/* Whether the kernel may keep what it is told about the children. Says that it is being told. */
bool freshness_lease(struct node *directory);
/* No listing so far is believed any more, except while its changes are pushed. */
void freshness_expire(struct volume *volume);
