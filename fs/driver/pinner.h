/*
 * Keeping the pinned trees in the cache. Unless the user asks, it acts only on news that the mount
 * has had anyway, so it wakes nothing and keeps nothing awake.
 */
#pragma once

#include "fs/driver/volume.h"

struct pinner {
    struct strings paths;
    int32_t asker; /* the process that waits for the next round, which may wake; or 0 */
    bool is_asked; /* until that round has ended */
    bool is_due;   /* whatever the sandbox has done */
    uint64_t done; /* bytes, in the present round */
    uint64_t total;
    struct error trouble; /* why the last round left something out */

    struct task *task;
    uint64_t round;
    uint64_t protected; /* a hash of the list that keeps them from eviction */
};

/* Whether a file that was last pinned in this round still counts as that. */
bool pinner_has(const struct volume *volume, uint64_t round);
/* Takes the pins from disk. Returns whether they need the volume to be active. */
bool pinner_load(struct volume *volume);
/* For an active volume: has it act on what was loaded. */
void pinner_start(struct volume *volume);
/* The same, with a round for this process. */
void pinner_ask(struct volume *volume, int32_t pid);
