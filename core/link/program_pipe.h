/* A local program's standard input and output as a byte pipe. */
#pragma once

#include "core/link/byte_pipe.h"

/*
 * It runs in a session of its own, so it has no terminal to ask questions on. When its output ends,
 * the error of the read is ENODATA and quotes its status and the end of its standard error. Closing
 * the pipe ends it. `environment` may be NULL.
 */
int program_pipe_open(uv_loop_t *loop, char *const *argv, char *const *environment,
                      struct byte_pipe **pipe, struct error *error);
