/* A lock that a shell script can take too: a symlink to the holder's pid. */
#pragma once

/* Never waits. EBUSY: a living process has it. Any other errno: there is no space for a lock. */
int pidlock_take(const char *path);
