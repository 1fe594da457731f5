/* Telling the history when a terminal's agent is in a turn. */
#pragma once

#include "core/task/task.h"
#include "core/term/status.h"

struct turns {
    char *root;
    int64_t not_before; /* no turn that is still to be seen began earlier, by clock_ms */
    uint64_t alerts;
    struct attribution_turn *present; /* NULL between turns */
};

/* After each change of the status. */
void turns_follow(struct turns *turns, struct task_group *group, const struct term_status *status);
/* The user has pressed Enter. */
void turns_note_prompt(struct turns *turns);
void turns_free(struct turns *turns);
