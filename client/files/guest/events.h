/* Tells an observer of the changes that the guest pushes, and of the link's state. */
#pragma once

#include "client/files/files.h"

struct guest_events;

/* A moment in the stream of events. */
struct guest_events_mark {
    uint64_t subscription;
};

NEVER_NULL struct guest_events *guest_events_open(struct sandbox *sandbox,
                                                  const struct files_observer *observer);
/* NULL is allowed. */
void guest_events_close(struct task *task, struct guest_events *events);
/* Starts following the link, if that has not been done. */
void guest_events_start(struct guest_events *events);
/* With the link up, opens the channel if there is none, so that listings from now on are watched.
 */
void guest_events_subscribe(struct task *task, struct guest_events *events);

struct guest_events_mark guest_events_mark(const struct guest_events *events);
/*
 * Returns once the observer has heard the first `count` events of the subscription that was open at
 * `mark`, or else of a gap.
 */
void guest_events_await(struct task *task, struct guest_events *events,
                        struct guest_events_mark mark, uint64_t count);
