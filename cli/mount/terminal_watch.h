/*
 * A mount watches the sandboxes in which the user has left programs running, whether or not their
 * files are used. Otherwise the service would freeze a working agent soon after a detach, and
 * nobody would tell the user of one that waits.
 */
#pragma once

#include "client/sandbox/sandbox.h"

/* Whether a terminal of this user's ran there when last seen. */
bool terminal_watch_is_needed(const struct sandbox *sandbox);

/* Looks again after each listing, until it is cancelled. It wakes nothing. `only` may be NULL. */
void terminal_watch_run(struct task *task, struct client *client, const struct sandbox *only);
