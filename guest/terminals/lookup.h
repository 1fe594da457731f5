/* Which terminal a request to open one means, among the daemon's own and its elder's. */
#pragma once

#include "guest/terminals/hosted.h"

/* Finds or creates it, and sets `*hosted` to NULL if it is the elder's. On failure, sets why. */
int lookup_open(struct daemon *daemon, struct term_open *open, const char *directory,
                struct hosted **hosted, enum term_refusal *refusal, struct error *error);
