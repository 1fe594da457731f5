/*
 * Whether a session has begun. A client sends its first requests before it is welcomed, so if that
 * pipe breaks it must learn whether to send them again. Whoever comes first decides, for good: the
 * opening on the old pipe, which may be late, or the question on the new one.
 */
#pragma once

#include <stdint.h>

enum start_marker { START_UNKNOWN, START_BEGUN, START_CANCELLED };

/* Records `marker` unless there is one, and returns the one that stands. `store` may be NULL. */
enum start_marker start_marker_decide(const char *store, uint64_t session,
                                      enum start_marker marker);
/* For a session whose client has said goodbye. */
void start_marker_forget(const char *store, uint64_t session);
/* Forgets those that no client can still ask after. */
void start_marker_sweep(const char *store);
