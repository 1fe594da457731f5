/* Bringing what is remembered of a sandbox's terminals up to date, without keeping it awake. */
#pragma once

#include "client/sandbox/sandbox.h"

/* Whether a terminal of this user's ran there when last seen. */
bool status_poll_has_programs(const struct sandbox *sandbox);
/* How many waited then. */
size_t status_poll_waiting(const struct sandbox *sandbox);

/*
 * The service counts a look as activity, so a status line that polls would keep a sandbox awake for
 * good. Once a look has found it quiet for its whole interval, it is left alone for two more.
 */
bool status_poll_would_disturb(const struct sandbox *sandbox);
/* Notes that the list has just been fetched. */
void status_poll_note(const struct sandbox *sandbox);

/* If the sandbox runs and has programs, fetches their states and waiting screens, briefly. */
void status_poll_run(struct task *task, struct sandbox *sandbox);
