/* The process that holds a session and runs its services, over one pipe after another. */
#pragma once

#include "core/wire/greeting.h"

/* The first pipe comes through `socket`. Returns an exit status when the session is over. */
int holder_run(const struct opening *opening, const char *runtime_dir, int socket);
/* Each forwarded connection, running command and shared pipe takes descriptors. */
void holder_allow_more_descriptors(void);
