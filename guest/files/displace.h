/* Taking a name away from whatever has it, after keeping a version that the user has not seen. */
#pragma once

#include "guest/files/step.h"

/* These set `step->result.kept`, and return 0 or a negative errno. */

/* Renames `from` to the step's path, or with NULL removes that. `successor` is -1 or open on it. */
int displace_run(struct task *task, struct step *step, const struct place *from, int successor);
/* FILE_COMPARE. */
int displace_compare(struct task *task, struct step *step);
/* Keeps a copy of an open file as what the step displaces. */
int displace_keep_copy(struct task *task, struct step *step, int fd, enum file_kept kind);
