/*
 * The service counts only outside calls as activity. So while a link is up its watcher makes such a
 * call as long as the guest reports work, and suspends the sandbox once it has been quiet for its
 * own auto-suspend interval.
 */
#pragma once

#include "client/sandbox/sandbox.h"

/* A task that runs until it is cancelled. */
void watcher_run(struct task *task, void *sandbox);

/* How often a sandbox that is working needs watcher_keep_awake. */
int64_t watcher_period_ms(const struct sandbox *sandbox);
/* One call that the service counts as activity. It never wakes. */
void watcher_keep_awake(struct task *task, struct sandbox *sandbox);

/* `easel hold`: keeps the sandbox awake for so long, with or without a client. 0 ends a hold. */
int watcher_hold(struct task *task, struct sandbox *sandbox, int64_t milliseconds,
                 struct error *error);
