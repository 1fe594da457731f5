/* The messages in which envd streams what a process does. It does no I/O. */
#pragma once

#include "client/base/json.h"
#include "core/base/buf.h"

enum { EVENTS_MESSAGE_LIMIT = 4 * 1024 * 1024 };

struct event {
    enum { EVENT_OTHER, EVENT_START, EVENT_OUTPUT, EVENT_ERRORS, EVENT_END } kind;
    int64_t number; /* the process's id, or its exit status */
};

/* Appends one message of a request. */
void events_pack(struct buf *out, const char *json);
/*
 * Takes one message from the front of `input`, and appends any output of the process to `data`.
 * EAGAIN without a whole one; ENODATA for the stream's end; EREMOTEIO for envd's error; or EPROTO.
 */
int events_take(struct buf *input, struct event *event, struct buf *data, struct error *error);
