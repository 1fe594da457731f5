/* Taking a name away from whatever has it, after keeping a version that the user has not seen. */
#pragma once

#include "guest/files/step.h"

/* Renames `from` to the step's path, or with NULL removes that. `successor` is -1 or open on it. */
int displace_run(struct task *task, struct step *step, const char *from, int successor);
/* FILE_COMPARE. Both set `step->result.kept`, and return 0 or a negative errno. */
int displace_compare(struct task *task, struct step *step);
