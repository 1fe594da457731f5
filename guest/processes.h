/* The sandbox's processes, as /proc shows them. */
#pragma once

#include "core/base/map.h"

#include <stdint.h>
#include <sys/types.h>

/* Processor time used so far by all of them and their reaped children, but for the guest's own. */
int64_t processes_busy_ms(void);
/* From each open socket's inode, a uint64_t, to the name of a process that has it. Free both. */
struct map *processes_socket_owners(void);
/* Kills the session that `leader` began, and the descendants that have left it. */
void processes_kill_session(pid_t leader);
