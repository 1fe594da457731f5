/* The files of a sandbox's /etc that are its own and not the host's. */
#pragma once

#include "local/common/control.h"

/* An image gets only those on names and the network. Returns 0 or -errno. */
int etc_populate(enum view view);
