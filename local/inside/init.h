/* Pid 1 of a sandbox: carries out the host's orders and reaps orphans. */
#pragma once

#include "local/common/control.h"

/* Takes its orders on standard input, and ends the sandbox when that closes. */
_Noreturn void init_run(enum view view);
