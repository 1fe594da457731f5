/* Signals as something that a task waits for. */
#pragma once

#include "core/task/task.h"

struct signals;

/* Catches each of `numbers`, which ends with 0, until signals_close. */
NEVER_NULL struct signals *signals_open(uv_loop_t *loop, const int *numbers);
void signals_close(struct signals *signals);
/* The next one caught. Repeats of one that is not yet taken count once. */
int signals_wait(struct task *task, struct signals *signals, int64_t deadline, int *number);
