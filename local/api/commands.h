/* The endpoints that run a command and answer with all its output. */
#pragma once

#include "local/api/call.h"

endpoint commands_shell;
endpoint commands_program;
