/*
 * One pipe that carries the pipes of several sessions, each to a front of its own. It keeps nothing
 * and ends with its pipe, and the sessions then resume on the next.
 */
#pragma once

#include "core/wire/greeting.h"

/* Serves the standard streams. Returns an exit status. */
int demux_run(const struct opening *opening);
