/* The dialler for a provider with endpoints: starts the guest on the exec stream, installing it if
 * need be. */
#pragma once

#include "client/link/dial.h"

int stream_dial(struct task *task, struct sandbox *sandbox, const struct access *access,
                struct dialled *dialled, struct error *error);
