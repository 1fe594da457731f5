/* Asking sandboxes for their terminals, all at once. It wakes none. */
#pragma once

#include "cli/invocation.h"
#include "client/terminals/roster.h"

/* A zeroed one can be closed. */
struct survey {
    struct sandbox **sandboxes;
    struct roster **rosters; /* one for each */
    size_t count;
    struct condition changed;
};

enum survey_manner {
    SURVEY_THOROUGH,
    SURVEY_SPARING, /* for a command that is polled: see glance_would_disturb */
};

/*
 * Of the sandbox that the first operand names, or of all. Returns STATUS_FAILED, after saying so,
 * if some could not be asked and are as last seen.
 */
int survey_take(struct task *task, struct invocation *call, enum survey_manner manner,
                struct survey *survey, struct error *error);
void survey_close(struct task *task, struct survey *survey);
