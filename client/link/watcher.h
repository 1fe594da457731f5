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
/* Starts the provider's count of idle time anew. It never wakes. */
void watcher_keep_awake(struct task *task, struct sandbox *sandbox);
/* For a call that has done that by the way. */
void watcher_note_kept(struct sandbox *sandbox);
/* When any process last did either, by clock_ms; long ago if none has. */
int64_t watcher_kept_at(struct sandbox *sandbox);
