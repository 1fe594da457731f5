/* A FILE_PUT that is written into the file that is there, because the sandbox has that open. */
#pragma once

#include "guest/files/step.h"

/* False: the file is to be replaced instead. Else `*result` is 0 or a negative errno. */
bool patch_try(struct task *task, struct step *step, int *result);
