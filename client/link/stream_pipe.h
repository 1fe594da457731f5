/* A program on the service's exec stream, as a byte pipe. */
#pragma once

#include "client/sandbox/exec_stream.h"
#include "core/link/byte_pipe.h"

/* Reading gives ENODATA once the program has exited, and otherwise exec_stream_next's errors. */
int stream_pipe_open(struct task *task, struct sandbox *sandbox, const struct access *access,
                     const struct exec_start *start, struct byte_pipe **pipe, struct error *error);
