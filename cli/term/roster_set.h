/* Asking sandboxes for their terminals, all at once. It wakes none. */
#pragma once

#include "cli/invocation.h"
#include "client/terminals/roster.h"

/* A zeroed one can be closed. */
struct roster_set {
    struct sandbox **sandboxes;
    struct roster **rosters; /* one for each */
    size_t count;
    struct condition changed;
};

enum roster_set_manner {
    ROSTER_SET_THOROUGH,
    ROSTER_SET_SPARING, /* for a command that is polled: see status_poll_would_disturb */
};

/*
 * Of the sandbox that the first operand names, or of all. Returns STATUS_FAILED, after saying so,
 * if some could not be asked and are as last seen.
 */
int roster_set_fetch(struct task *task, struct invocation *call, enum roster_set_manner manner,
                     struct roster_set *set, struct error *error);
void roster_set_close(struct task *task, struct roster_set *set);
