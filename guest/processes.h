/* The sandbox's processes, as /proc shows them. */
#pragma once

#include "core/base/map.h"

#include <stdbool.h>
#include <stdint.h>
#include <sys/types.h>

/*
 * Processor time used so far by all of them and their reaped children, but for the guest's own and
 * that of the excused. It leaps when one stops being excused.
 */
int64_t processes_busy_ms(const char *runtime_dir);
/* For a waiting agent, whose animations are no work. Its children still count. */
void processes_excuse(const char *runtime_dir, pid_t pid, bool is_excused);
void processes_excuse_none(const char *runtime_dir);
/* From each open socket's inode, a uint64_t, to the name of a process that has it. Free both. */
struct map *processes_socket_owners(void);
/* Kills the session that `leader` began, and the descendants that have left it. */
void processes_kill_session(pid_t leader);
