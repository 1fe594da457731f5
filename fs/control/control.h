/*
 * Talking to the running mounts. Each has a socket and a lock in the runtime folder, and answers
 * one JSON text, ended by a NUL, with another. A request has "version", "request" and what follows:
 *
 *   status    "afresh"   gives "mount", "only", "guest", "read_only" and "sandboxes"
 *   sync      "give_up"
 *   unmount   "force"
 *   refresh   "provider"
 *   excuse    "provider", "id", "paths"  easel is about to rewrite them, which is no stale copy
 *   pin       "provider", "id", "asker"  gives "busy", "done", "total", "trouble" and "refused"; a
 *                                        process id starts a round, and 0 asks how far that is
 *
 * An answer with "error" is a failure.
 */
#pragma once

#include "client/base/json.h"
#include "client/sandbox/sandbox.h"
#include "core/task/io.h"

enum { CONTROL_VERSION = 1, CONTROL_TIMEOUT_MS = 5000 };

/* A mount's socket and lock are this path with ".socket" and ".lock". */
NEVER_NULL char *control_address(const char *point);
/* Adds the address of each running mount. */
void control_find_all(struct strings *addresses);
bool control_is_running(const char *address);

NEVER_NULL cJSON *control_request(const char *name);
/* Takes over `request`. An answer with an error is a failure. `reply` may be NULL. */
int control_ask(struct task *task, const char *address, cJSON *request, int64_t deadline,
                cJSON **reply, struct error *error);
/* Asks every running mount, and ignores the answers. Takes over `request`. */
void control_tell_all(struct task *task, cJSON *request);

/* The entries of `easel status`, from every mount. One that does not answer is left out. */
NEVER_NULL cJSON *control_status(struct task *task, struct error *problem);
/* The same, after giving the providers a moment to report each sandbox's state. */
NEVER_NULL cJSON *control_status_afresh(struct task *task, struct error *problem);
/*
 * Returns once the running mounts have caught up with a change to this provider's sandboxes, or to
 * the user's trust. NULL stands for all providers.
 */
void control_refresh(struct task *task, const struct provider *provider);

int control_send(struct task *task, struct io *io, const cJSON *message, struct error *error);
int control_receive(struct task *task, struct io *io, int64_t deadline, cJSON **message,
                    struct error *error);
