/* Which terminal a request to open one means, among the daemon's own and the old daemon's. */
#pragma once

#include "guest/terminals/hosted.h"

/* Finds or creates it; `*hosted` is NULL if it is the old daemon's. On failure, sets why. */
int lookup_open(struct daemon *daemon, struct term_open *open, const char *directory,
                struct hosted **hosted, enum term_refusal *refusal, struct error *error);
