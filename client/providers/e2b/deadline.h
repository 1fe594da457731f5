/*
 * E2B knows no activity. A sandbox runs until its deadline, and is then paused if it was made with
 * autoPause, and else destroyed. So its idle time is kept by moving the deadline.
 */
#pragma once

#include "client/sandbox/kind.h"

extern const struct kind_sleeping e2b_sleeping;

/* How far ahead the deadline is put for this idle time, which is 0 for "never". */
int64_t deadline_seconds_for(int64_t idle_seconds);
/* For one that has just been reported running. It never shortens the deadline. */
int deadline_renew(struct task *task, struct sandbox *sandbox, struct error *error);
/* A kind's `hold` and `warning`. */
int deadline_hold(struct task *task, struct sandbox *sandbox, int64_t *milliseconds,
                  struct error *error);
char *deadline_warning(const struct sandbox *sandbox);
