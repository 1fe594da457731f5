/* The service's auto-suspend interval, and lengthening it for a while. */
#pragma once

#include "client/sandbox/sandbox.h"

/* The sandbox's own interval as last reported, whatever a hold has made of it; 0 where it is off.
 */
int64_t hold_own_interval_ms(const struct sandbox *sandbox);
/* When the hold ends, by clock_wall_ms; 0 without one. Any process's hold counts. */
int64_t hold_end(const struct sandbox *sandbox);
/*
 * Wakes the sandbox and keeps it awake for so long, with or without a client; 0 ends a hold.
 * `*milliseconds` is shortened to what the provider grants.
 */
int hold_set(struct task *task, struct sandbox *sandbox, int64_t *milliseconds,
             struct error *error);
/* Puts the interval back if a hold has ended. The gate and every listing call it. */
void hold_expire(struct task *task, struct sandbox *sandbox);
/* Asks for the interval if the reports so far have left it out. */
void hold_learn_interval(struct task *task, struct sandbox *sandbox);
