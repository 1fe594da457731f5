/* The sandbox's processes, as /proc shows them. */
#pragma once

#include <stdint.h>
#include <sys/types.h>

/* Processor time used so far by all of them and their reaped children, but for the guest's own. */
int64_t processes_busy_ms(void);
/* Kills the session that `leader` began, and the descendants that have left it. */
void processes_kill_session(pid_t leader);
