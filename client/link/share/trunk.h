/*
 * The sharing process's connection to one sandbox, whose channels are the pipes of the askers'
 * sessions. It dials only for an asker, never wakes and never reconnects: when it breaks, so do
 * those pipes, and each link comes back in its usual way.
 */
#pragma once

#include "client/sandbox/sandbox.h"
#include "core/link/channel.h"

/* While one is up, its sandbox's report is renewed, and its egress judged, within this time. */
enum { TRUNK_REPORT_LASTS_MS = 60000 };

struct trunk;

/* All of a process's. Zeroed at first. */
struct trunks {
    struct list connected; /* or dialling */
    struct condition changed;
};

/* Whether one is up to `sandbox`, which may be NULL. */
bool trunks_reach(const struct trunks *trunks, const struct sandbox *sandbox);

/* The sandbox owns it. */
NEVER_NULL struct trunk *trunk_of(struct trunks *trunks, struct sandbox *sandbox);
/* See struct dialled. */
uint64_t trunk_machine(const struct trunk *trunk);
/* Starts to dial, while the asker is still finding out whether the sandbox runs. */
void trunk_prepare(struct trunk *trunk);
/* Opens a pipe, dialling if need be. `is_use`: the user asked for it. */
int trunk_join(struct task *task, struct trunk *trunk, bool is_use, struct channel **channel,
               struct error *error);
void trunk_leave(struct trunk *trunk, struct channel *channel);
