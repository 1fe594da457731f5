/* Starts programs inside the sandbox. */
#pragma once

#include "local/common/control.h"

/* Carries out CONTROL_SPAWN. Returns the pid or -errno, and adds the descriptors to `answer`. */
int spawn_program(const cJSON *arguments, struct control_message *answer);
