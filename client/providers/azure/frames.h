/* The JSON frames of the exec WebSocket. It does no I/O. */
#pragma once

#include "client/sandbox/exec_stream.h"

/* Each of these is a text to free. `user` may be "". */
NEVER_NULL char *frames_start(const struct exec_start *start, const char *user);
NEVER_NULL char *frames_input(const void *bytes, size_t length);
NEVER_NULL char *frames_resize(uint16_t rows, uint16_t columns);

/*
 * Returns 0 with an event whose bytes are in `data`, ENOMSG for a frame that means nothing to
 * easel, EREMOTEIO for the service's error frame, or EPROTO.
 */
int frames_parse(struct buf *frame, struct buf *data, struct exec_event *event,
                 struct error *error);
