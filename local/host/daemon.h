/* The host process. */
#pragma once

#include "core/base/error.h"

/* Returns once a host serves, having started one in the background if there was none. */
int daemon_start(struct error *error);
