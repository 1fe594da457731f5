/* FILE_APPEND: bytes that go to the end of a file exactly once, beside other writers'. */
#pragma once

#include "guest/files/step.h"

/* Fills in the result's entry and stamp. 0 or a negative errno. */
int append_run(struct task *task, struct step *step);
/* Whether an earlier attempt was an append whose bytes are where it meant to put them. */
bool append_has_landed(struct task *task, const struct step *step);
