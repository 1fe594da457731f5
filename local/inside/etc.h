/* The files of a sandbox's /etc that are its own and not the host's. */
#pragma once

/* Returns 0 or -errno. */
int etc_populate(void);
