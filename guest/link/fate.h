/*
 * Whether a session has begun. A client sends its first requests before it is welcomed, so if that
 * pipe breaks it must learn whether to send them again. Whoever comes first decides, for good: the
 * opening on the old pipe, which may be late, or the question on the new one.
 */
#pragma once

#include <stdint.h>

enum fate { FATE_UNKNOWN, FATE_BEGUN, FATE_UNBEGUN };

/* Records `fate` unless there is one, and returns the one that stands. `store` may be NULL. */
enum fate fate_settle(const char *store, uint64_t session, enum fate fate);
/* For a session whose client has said goodbye. */
void fate_forget(const char *store, uint64_t session);
/* Forgets those that no client can still ask after. */
void fate_sweep(const char *store);
