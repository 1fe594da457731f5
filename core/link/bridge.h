/* Joining two byte pipes. */
#pragma once

#include "core/link/byte_pipe.h"

/* Copies both ways until either way ends or the task is cancelled. The pipes stay the caller's. */
void bridge_run(struct task *task, struct byte_pipe *one, struct byte_pipe *other);
