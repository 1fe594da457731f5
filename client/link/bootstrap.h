/* From a POSIX shell on a pipe to a running guest, which is installed over that pipe if need be. */
#pragma once

#include "client/link/dial.h"

/* Returns once the guest's hello has been taken from `dialled`, whose pipe is to the shell. */
int bootstrap_guest(struct task *task, struct sandbox *sandbox, struct dialled *dialled,
                    struct error *error);
