/*
 * The sharing process's connection to one sandbox, whose channels are the pipes of the askers'
 * sessions. It dials only for an asker, never wakes and never reconnects: when it breaks, so do
 * those pipes, and each link comes back in its usual way.
 */
#pragma once

#include "client/sandbox/sandbox.h"
#include "core/link/channel.h"

/* While one is up, its sandbox's report is renewed, and its egress judged, within this time. */
enum { UPSTREAM_REPORT_LASTS_MS = 60000 };

struct upstream;

/* All of a process's. Zeroed at first. */
struct upstreams {
    struct list connected; /* or dialling */
    struct condition changed;
};

/* Whether one is up to `sandbox`, which may be NULL. */
bool upstreams_has(const struct upstreams *upstreams, const struct sandbox *sandbox);

/* The sandbox owns it. */
NEVER_NULL struct upstream *upstream_of(struct upstreams *upstreams, struct sandbox *sandbox);
/* See struct dialled. */
uint64_t upstream_machine(const struct upstream *upstream);
/* Starts to dial, while the asker is still finding out whether the sandbox runs. */
void upstream_prepare(struct upstream *upstream);
/* Opens a pipe, dialling if need be. `is_use`: the user asked for it. */
int upstream_join(struct task *task, struct upstream *upstream, bool is_use,
                  struct channel **channel, struct error *error);
void upstream_leave(struct upstream *upstream, struct channel *channel);
