/* A process's input and output through envd, as a byte pipe. */
#pragma once

#include "client/providers/e2b/envd.h"
#include "core/link/byte_pipe.h"

/* Takes over `process`. */
NEVER_NULL struct byte_pipe *envd_pipe(struct sandbox *sandbox, struct envd *process);
