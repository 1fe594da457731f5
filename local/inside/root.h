/* Making an image the sandbox's root. */
#pragma once

#include "local/common/control.h"

/* Leaves the machine's files for good, and all capabilities but a container's. 0 or -errno. */
int root_enter(enum view view);
