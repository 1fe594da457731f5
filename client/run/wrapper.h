/*
 * The shell lines around a command on the exec stream, which takes only UTF-8, does not say whether
 * a program started, and cannot send a signal.
 */
#pragma once

#include "client/run/run.h"

/*
 * The arguments that run `request` in `directory`. The first line on standard error is `mark`, a
 * space, and either the id of the process group or WRAPPER_NO_DIRECTORY.
 */
void wrapper_arguments(const struct run_request *request, const char *directory, const char *mark,
                       struct strings *arguments);
#define WRAPPER_NO_DIRECTORY "-"

/* A script that signals the group. SIGKILL also reaches descendants that have left it. */
NEVER_NULL char *wrapper_signal_script(int64_t group, int signal);
