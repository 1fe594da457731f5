/* Opening a sandbox's web address on the laptop, with the ports that it needs forwarded first. */
#pragma once

#include "client/sandbox/sandbox.h"

struct layout;

enum { BROWSE_CALLBACK_MS = 5 * 60 * 1000 };

/*
 * Only for what the user has chosen. A port that the address names stays forwarded until the screen
 * ends, and that of a login's callback for BROWSE_CALLBACK_MS. Later failures become messages.
 */
int browse_open(struct layout *layout, struct sandbox *sandbox, const char *url,
                struct error *error);
/* The laptop's port that leads to this one, or 0. */
uint16_t browse_forwarded(const struct layout *layout, const struct sandbox *sandbox,
                          uint16_t port);
