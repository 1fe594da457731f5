/* The Sandboxes API's exec WebSocket. */
#pragma once

#include "client/sandbox/exec_stream.h"

int azure_open_stream(struct task *task, struct sandbox *sandbox, const struct access *access,
                      const struct exec_start *start, struct exec_stream **stream,
                      struct error *error);
