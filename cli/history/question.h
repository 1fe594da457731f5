/* What log, diff and undo have in common. */
#pragma once

#include "cli/invocation.h"
#include "client/history/inquiry.h"

/* Leaves `*step` alone if the operand is absent. */
int question_step(struct invocation *call, size_t index, uint64_t *step, struct error *error);
/*
 * Finds the sandbox, lets the mounts send what the user has saved, and reads `typed` as paths:
 * relative to the root, or absolute in the sandbox or in its mount. Free the request's paths.
 */
int question_prepare(struct task *task, struct invocation *call, char *const *typed,
                     struct inquiry *inquiry, struct error *error);
/* On standard error: what the reply's step leaves out, and whether it is several agents'. */
void question_remark(const struct reply *reply);
